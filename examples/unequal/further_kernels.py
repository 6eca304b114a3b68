"""Five further kernels, on which to test the advised number of pieces. Needs CuPy.

python examples/unequal/further_kernels.py KERNEL [--advice FILE] [--remedies NAME ...]
"""

import sys

import numpy as np
from pieces import Integers, Problem, main

FOLD = "__device__ __forceinline__ Result fold(PARAMETERS, int block, int begin, int end)"
JOINED = "__device__ __forceinline__ Result joined(Result a, Result b)"
SUM_OF_FOUR = "return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);"


def source(name: str, arrays: dict[str, str], result: str, joined: str, fold: str) -> str:
    """`arrays` gives each one's type of element, and the last two are functions' bodies."""
    parameters = ", ".join(f"const {kind}* __restrict__ {array}" for array, kind in arrays.items())
    return f"""
#define NAME {name}
#define PARAMETERS {parameters}
#define ARGUMENTS {", ".join(arrays)}
typedef {result} Result;
{JOINED} {{ {joined} }}
{FOLD} {{ {fold} }}
"""


def log_normal(seed: int, median: float, sigma: float, blocks: int) -> Integers:
    lengths = np.random.default_rng(seed).lognormal(np.log(median), sigma, blocks)
    return np.ceil(lengths).astype(np.int64)


def segment_sum() -> Problem:
    """Sums runs of rows, which come from DRAM. Some runs have just one."""
    lengths = log_normal(11, 30, 1.6, 5000)
    drawn = np.random.default_rng(1).standard_normal(1_000_003, np.float32) / 30
    fold = """
    float sum = 0.0f;
    for (int row = begin; row < end; ++row) sum += rows[(size_t)row * blockDim.x + threadIdx.x];
    return sum;"""
    code = source("segment_sum", {"rows": "float"}, "float", "return a + b;", fold)
    rows = np.resize(drawn, 128 * lengths.sum())
    return Problem("segment_sum", code, 128, [rows], lengths, [0.0])


def cell_forces() -> Problem:
    """The pull of a cell's neighbours on each of its particles."""
    lengths = log_normal(12, 120, 1.5, 4000)
    fold = """
    const float4 own = bodies[block * blockDim.x + threadIdx.x];
    float4 pull = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int at = begin; at < end; ++at) {
        const float4 other = bodies[at];
        const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        const float near = rsqrtf(dx * dx + dy * dy + dz * dz + 1.0f), mass = 0.01f * other.w;
        const float strength = mass * near * near * near;
        pull = joined(pull, make_float4(strength * dx, strength * dy, strength * dz, mass * near));
    }
    return pull;"""
    code = source("cell_forces", {"bodies": "float4"}, "float4", SUM_OF_FOUR, fold)
    count = max(lengths.sum(), 128 * len(lengths))
    bodies = np.random.default_rng(1).random((count, 4), np.float32)
    return Problem("cell_forces", code, 128, [bodies], lengths, [0.0] * 4)


def word_bags() -> Problem:
    """Adds up the vectors of each document's words, with a warp for each of many documents."""
    lengths, random = log_normal(13, 12, 1.7, 60_000), np.random.default_rng(1)
    fold = """
    float4 sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int at = begin; at < end; ++at) {
        sum = joined(sum, vectors[words[at] * blockDim.x + threadIdx.x]);
    }
    return sum;"""
    code = source("word_bags", {"words": "int", "vectors": "float4"}, "float4", SUM_OF_FOUR, fold)
    words = (random.zipf(1.1, lengths.sum()) % 50_000).astype(np.int32)
    vectors = random.standard_normal((50_000, 128), np.float32) / 1000
    return Problem("word_bags", code, 32, [words, vectors], lengths, [0.0] * 4)


def mixture_density() -> Problem:
    """The logarithm of a sum of Gaussians, for mixtures of unequal size."""
    lengths = log_normal(14, 200, 1.3, 1000)
    joined = "return fmaxf(a, b) + __logf(1.0f + __expf(-fabsf(a - b)));"
    fold = """
    const float x = (threadIdx.x + 0.5f) / blockDim.x;
    float sum = 0.0f;
    for (int at = begin; at < end; ++at) {
        const float2 part = parts[at];
        sum += __expf(-4.0f * part.y * (x - part.x) * (x - part.x));
    }
    return __logf(sum);"""
    code = source("mixture_density", {"parts": "float2"}, "float", joined, fold)
    parts = np.random.default_rng(1).random((lengths.sum(), 2), np.float32)
    return Problem("mixture_density", code, 512, [parts], lengths, [0.0])


def spectra() -> Problem:
    """A thread has one frequency, and a block one of a few equally long signals."""
    lengths = np.full(12, 60_000)
    fold = """
    float2 sum = make_float2(0.0f, 0.0f);
    for (int at = begin; at < end; ++at) {
        const float angle = (at * threadIdx.x % 1024u) * (6.2831853f / 1024.0f);
        sum = joined(sum, make_float2(signal[at] * __cosf(angle), signal[at] * __sinf(angle)));
    }
    return sum;"""
    joined = "return make_float2(a.x + b.x, a.y + b.y);"
    code = source("spectra", {"signal": "float"}, "float2", joined, fold)
    signal = np.random.default_rng(1).standard_normal(lengths.sum(), np.float32) / 250
    return Problem("spectra", code, 256, [signal], lengths, [0.0, 0.0])


PROBLEMS = {
    problem.__name__: problem
    for problem in (segment_sum, cell_forces, word_bags, mixture_density, spectra)
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in PROBLEMS:
        sys.exit(f"first name one of: {', '.join(PROBLEMS)}")
    main(PROBLEMS[sys.argv.pop(1)], __doc__)
