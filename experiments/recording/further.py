"""Records five kernels on natural inputs, to score predictions from records: `further.py OUT`.

Each gets OUT/NAME-given.csv, with timelines, and OUT/NAME-others.csv, with counts only.
Needs a GPU, PyTorch, Triton and CuPy.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import cupy
import numpy as np
import torch
import triton_kernels

import blocksim

GIVEN, OTHERS = 8, 16
TIMELINE = ("start_ns", "end_ns", "sm")

SOURCE = r"""
// A block for each pair of strings, which fills their table of edit distances by its diagonals.
extern "C" __global__ void edit_distance(const int* first, const char* text, int* distance) {
    __shared__ int diagonals[3][1025];
    const int begin = first[blockIdx.x], length = first[blockIdx.x + 1] - begin;
    if (length == 0) return;
    const char *one = text + 2 * begin, *other = one + length;
    for (int sum = 0; sum <= 2 * length; ++sum) {
        const int *last = diagonals[(sum + 2) % 3], *before = diagonals[(sum + 1) % 3];
        for (int i = max(0, sum - length) + threadIdx.x; i <= min(sum, length); i += blockDim.x) {
            diagonals[sum % 3][i] = i == 0 || i == sum ? sum : min(
                min(last[i], last[i - 1]) + 1, before[i - 1] + (one[i - 1] != other[sum - i - 1]));
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) distance[blockIdx.x] = diagonals[2 * length % 3][length];
}

// A block for each document, which counts its words into 256 classes.
extern "C" __global__ void histograms(const int* first, const unsigned* words, int* counts) {
    __shared__ int own[256];
    const int begin = first[blockIdx.x], end = first[blockIdx.x + 1];
    if (begin == end) return;
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int at = begin + threadIdx.x; at < end; at += 256) {
        atomicAdd(&own[words[at] * 2654435761u >> 24], 1);
    }
    __syncthreads();
    counts[blockIdx.x * 256 + threadIdx.x] = own[threadIdx.x];
}
"""

Launcher = Callable[[], object]


def skewed(random: np.random.Generator, count: int, usual: float, most: int) -> np.ndarray:
    drawn = random.lognormal(
        np.log(usual) + random.uniform(-0.7, 0.7), random.uniform(0.3, 1.1), count
    )
    return np.clip(drawn, 1, most).astype(np.int32)


def starts(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], counts.cumsum()]).astype(np.int32)


def some(random: np.random.Generator, least: int, most: int) -> int:
    return int(np.exp(random.uniform(np.log(least), np.log(most))))


def with_gaps(random: np.random.Generator, counts: np.ndarray) -> np.ndarray:
    return np.where(random.random(len(counts)) < random.uniform(0.4, 1), counts, 0)


def window_attention(random: np.random.Generator) -> Launcher:
    lengths = skewed(random, some(random, 4, 24), 900, 4096)
    ends = torch.from_numpy(starts(lengths)).cuda()
    q, k, v = torch.randn(3, lengths.sum(), 8, 96, dtype=torch.bfloat16, device="cuda")
    return lambda: torch.ops.aten._flash_attention_forward(
        q,
        k,
        v,
        ends,
        ends,
        4096,
        4096,
        0.0,
        False,
        False,
        window_size_left=768,
        window_size_right=0,
    )


def tile_product(random: np.random.Generator) -> Launcher:
    tiles = with_gaps(random, skewed(random, some(random, 60, 400), 24, 256))
    columns = np.concatenate([np.sort(random.choice(256, n, False)) for n in tiles])
    stored = torch.randn(tiles.sum(), 64, 64, dtype=torch.bfloat16, device="cuda")
    given = torch.randn(256 * 64, 1024, dtype=torch.bfloat16, device="cuda")
    out = torch.zeros(len(tiles) * 64, 1024, dtype=torch.bfloat16, device="cuda")
    places = [torch.from_numpy(each).int().cuda() for each in (columns, starts(tiles))]
    return lambda: triton_kernels.tile_product[8, len(tiles)](stored, *places, given, out, 1024)


def ragged_norm(random: np.random.Generator) -> Launcher:
    lengths = skewed(random, some(random, 500, 4000), 12_000, 200_000)
    ends, given = (
        torch.from_numpy(starts(lengths)).cuda(),
        torch.randn(lengths.sum(), device="cuda"),
    )
    out = torch.zeros_like(given)
    return lambda: triton_kernels.ragged_norm[(len(lengths),)](given, out, ends)


def edit_distance(random: np.random.Generator) -> Launcher:
    lengths = with_gaps(random, skewed(random, some(random, 800, 5000), 100, 1024))
    text = cupy.asarray(random.integers(4, size=2 * lengths.sum(), dtype=np.int8))
    arguments = cupy.asarray(starts(lengths)), text, cupy.zeros(len(lengths), "i")
    kernel = cupy.RawKernel(SOURCE, "edit_distance")
    return lambda: kernel((len(lengths),), (128,), arguments)


def histograms(random: np.random.Generator) -> Launcher:
    lengths = with_gaps(random, skewed(random, some(random, 800, 4000), 12_000, 300_000))
    words = cupy.asarray(random.integers(50_000, size=lengths.sum(), dtype=np.uint32))
    arguments = cupy.asarray(starts(lengths)), words, cupy.zeros(256 * len(lengths), "i")
    kernel = cupy.RawKernel(SOURCE, "histograms")
    return lambda: kernel((len(lengths),), (256,), arguments)


def main(out: Path) -> None:
    for make in (window_attention, tile_product, ragged_norm, edit_distance, histograms):
        random = np.random.default_rng(0)
        timings = [blocksim.record(make(random), samples=9) for _ in range(GIVEN + OTHERS)]
        for timing in timings[GIVEN:]:
            timing.record = {k: v for k, v in (timing.record or {}).items() if k not in TIMELINE}
        blocksim.save_timings(timings[:GIVEN], out / f"{make.__name__}-given.csv")
        blocksim.save_timings(timings[GIVEN:], out / f"{make.__name__}-others.csv")


if __name__ == "__main__":
    blocksim.enable_recording()
    main(Path(sys.argv[1]))
