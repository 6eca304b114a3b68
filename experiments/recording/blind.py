"""Records kernels whose counts are blind, and times what sorting their blocks gains: `blind.py OUT`.

Each only computes, for a number of trips that differs between blocks. OUT gets a `recording` of the
launches, their true `trips.npz`, and their times before and after the sort. Needs a GPU and CuPy.
"""

import csv
import gzip
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cupy
import numpy as np

# Threads in a block, usual trips, the state, and one trip.
KERNELS = {
    "orbit": (256, 500, "float a = .1f, b = .2f", "float c = a * a - b * b - x; b = 2 * a * b + .1f; a = c"),
    "pendulum": (128, 250, "float a = x, b = 0", "b -= .01f * __sinf(a); a += .01f * b"),
    "newton": (512, 60, "double a = 1 + x, b = 0", "a = .5 * (a + (2 + b) / a); b += 1e-3"),
    "shifts": (384, 600, "unsigned a = threadIdx.x, b = 1", "a ^= a << 13; a ^= a >> 17; b += a"),
}  # fmt: skip
SOURCE = """extern "C" __global__ void blind_{name}(const int* trips, float* out) {{
    const float x = threadIdx.x * 1e-3f;
    {state};
    for (int left = trips[blockIdx.x]; left > 0; --left) {{ {trip}; }}
    out[blockIdx.x * blockDim.x + threadIdx.x] = a + b;
}}"""
THREADS_OF_A_WAVE = 132 * 2048
REPEATS = 11


def launches() -> Iterator[tuple[str, np.ndarray]]:
    random = np.random.default_rng(2)
    for name, (threads, usual, _, _) in KERNELS.items():
        for kind, waves in enumerate(random.permutation([1.2, 1.7, 2.3, 3.0, 3.8, 4.7])):
            count = int(waves * THREADS_OF_A_WAVE / threads)
            place = np.linspace(0, 1, count)
            costs = [
                random.lognormal(0, 0.7, count),
                random.uniform(0.05, 1, count),
                np.where(random.random(count) < 0.35, 1, 0.1),
                np.minimum(1 + random.pareto(1.7, count), 20),
                0.1 + np.cos(11 * place) ** 4 * random.uniform(0.5, 1, count),
                0.1 + place * random.uniform(0.3, 1, count),
            ][kind]
            yield name, np.ceil(usual * random.uniform(0.7, 2) * costs / costs.mean()).astype("i4")


def launch_all(repeats: int) -> None:
    """With repeats, each launch takes turns with its sorted form."""
    for name, trips in launches():
        threads, _, state, trip = KERNELS[name]
        kernel = cupy.RawKernel(SOURCE.format(name=name, state=state, trip=trip), f"blind_{name}")
        out = cupy.empty(trips.size * threads, "f4")
        orders = [cupy.asarray(trips), cupy.asarray(-np.sort(-trips))]
        for order in orders * repeats or orders[:1]:
            kernel((trips.size,), (threads,), (order, out))
            cupy.cuda.Device().synchronize()


def main(out: Path) -> None:
    record, program = ["blocksim", "record", "--out"], ["--", sys.executable, __file__, "--repeats"]
    out.mkdir(parents=True)
    subprocess.run([*record, str(out / "recording"), "--name", "blind", *program, "0"], check=True)
    np.savez_compressed(out / "trips.npz", *(trips for _, trips in launches()))
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*record, f"{scratch}/times", "--once", *program, str(REPEATS)], check=True)
        with gzip.open(f"{scratch}/times/launches.csv.gz", "rt") as table:
            times = [float(row["time_us"]) for row in csv.DictReader(table)]
    medians = np.median(np.reshape(times, (-1, REPEATS, 2)), axis=1)
    np.savetxt(out / "sorted.csv", medians, "%.3f", ",", header="as_is_us,sorted_us", comments="")


if __name__ == "__main__":
    if sys.argv[1] == "--repeats":
        launch_all(int(sys.argv[2]))
    else:
        main(Path(sys.argv[1]))
