"""Records each of `workloads.py` on a GPU, and holds the recording against what else is known.

    python check.py OUT [NAME…]

It writes each recording to OUT/NAME, and the comparisons to OUT/check.csv. Each takes two to five
minutes, and needs the card to itself.
"""

import csv
import gzip
import json
import math
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import workloads

import blocksim

PROGRAM = [sys.executable, workloads.__file__]
# A launch's time varies from run to run, so each side's is the median of so many.
RUNS = 5


def printed(*words: object) -> str:
    return subprocess.check_output([*map(str, words)], text=True)


Times = dict[tuple[str | None, int], list[float]]


def blocks(shape: object) -> int:
    return math.prod(map(int, str(shape).split("x")))


def recorded_times(folder: Path) -> Times:
    times: Times = defaultdict(list)
    with gzip.open(folder / "launches.csv.gz", "rt") as table:
        for row in csv.DictReader(table):
            times[row["kernel"], blocks(row["blocks"])].append(float(row["time_us"]))
    return times


def profiled(name: str, trace: Path) -> Times:
    printed(*PROGRAM, name, trace)
    times: Times = defaultdict(list)
    for kernel in blocksim.inspect(trace).kernels:
        times[kernel.short_name, blocks(kernel.grid_shape)].append(kernel.time_us or 0)
    return times


def timed(name: str, folder: Path) -> Times:
    printed("blocksim", "record", "--once", "--out", folder, "--", *PROGRAM, name)
    return recorded_times(folder)


def medians(runs: Sequence[Times]) -> Times:
    return {key: np.median([run[key] for run in runs], axis=0).tolist() for key in runs[0]}


def compared(name: str) -> tuple[Times, Times, Times]:
    """The recorder's times, the profiler's, and the profiler's again. Their runs alternate."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(3 * RUNS) as pool:
        ways = enumerate([timed, profiled, profiled] * RUNS)
        started = [pool.submit(way, name, Path(scratch, str(at))) for at, way in ways]
        runs = [run.result() for run in started]
    return medians(runs[::3]), medians(runs[1::3]), medians(runs[2::3])


def agreement(one: Times, other: Times) -> tuple[int, float]:
    """The launches within 3 % or 1 µs, and the difference between the sums in per cent."""
    ours, theirs = np.array(
        [pair for key in one for pair in zip(one[key], other[key], strict=True)]
    ).T
    near = np.count_nonzero(abs(ours - theirs) <= np.maximum(0.03 * theirs, 1))
    return int(near), round(100 * (ours.sum() / theirs.sum() - 1), 2)


def against_builder(folder: Path) -> Iterator[tuple[float, int]]:
    """For each record of the forward pass: the correlation, and the blocks on whose skip they differ."""
    batches = {len(workloads.lengths(n)): workloads.lengths(n) for n in range(workloads.LAUNCHES)}
    with (folder / "timings.csv").open() as table:
        for row in csv.DictReader(line for line in table if not line.startswith("#")):
            if "flash_fwd" in row["kernel"]:
                record = blocksim.Recorded(np.load(folder / row["record"]))
                costs = blocksim.Timing(blocksim.Kernel(128, 255), record).costs.ravel()
                built = blocksim.costs.attention(
                    batches[record.grid[1]],
                    heads=workloads.HEADS,
                    query_tile=128,
                    key_tile=64,
                    max_seqlen=workloads.LONGEST,
                ).costs.ravel()
                yield np.corrcoef(costs, built)[0, 1], int(np.sum((costs > 0) != (built > 0)))


def check(name: str, out: Path) -> dict[str, object]:
    folder, plain = out / name, printed(*PROGRAM, name)
    recorded = printed("blocksim", "record", "--out", folder, "--", *PROGRAM, name)
    ours, theirs, again = compared(name)
    near, difference = agreement(ours, theirs)
    row = {
        "workload": name,
        "card": torch.cuda.get_device_name().split()[1],
        "launches": sum(map(len, ours.values())),
        "records": len(json.loads((folder / "recording.json").read_text())["records"]),
        "same_bits": plain == recorded,
        "runs": RUNS,
        "within_3_pct_or_1_us": near,
        "profiler_against_itself": agreement(again, theirs)[0],
        "total_difference_pct": difference,
        "least_correlation": "",
        "skips_that_differ": "",
    }
    if name == "attention":
        correlations, differing = zip(*against_builder(folder), strict=True)
        row |= {
            "least_correlation": round(min(correlations), 5),
            "skips_that_differ": sum(differing),
        }
    return row


def main(out: str, *names: str) -> None:
    Path(out).mkdir(exist_ok=True)
    with (Path(out) / "check.csv").open("a") as file:
        for name in names or workloads.WORKLOADS:
            row = check(name, Path(out))
            csv.writer(file, lineterminator="\n").writerows(
                [row.values()] if file.tell() else [row, row.values()]
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
