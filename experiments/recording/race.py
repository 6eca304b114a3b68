"""Times a transformer's training on a GPU: alone, while it is recorded, and under Nsight Compute.

    python race.py OUT.csv [STEPS…]

Give a number of steps several times to repeat it.

Needs `ncu`, which takes about a minute for each step. Python must be allowed to cache its bytecode,
or compiling PyTorch's modules takes most of each run.
"""

import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import torch

PROGRAM = [sys.executable, Path(__file__).resolve().parents[2] / "examples" / "ragged_step.py"]


def seconds(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run([*map(str, words)], check=True, stdout=subprocess.DEVNULL)
    return round(time.perf_counter() - start, 1)


def main(out: str, *steps: str) -> None:
    # The first run of a program reads its libraries from disk.
    seconds(*PROGRAM)
    card = torch.cuda.get_device_name().split()[1]
    with Path(out).open("w", buffering=1) as file, tempfile.TemporaryDirectory() as scratch:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["steps", "card", "alone_s", "record_s", "ncu_s"])
        for run, count in enumerate(steps or ("1", "1", "1", "1", "3")):
            record = ["blocksim", "record", "--out", Path(scratch, str(run)), "--"]
            ncu = ["ncu", "--set", "basic", "--export", Path(scratch, f"ncu-{run}")]
            tools: list[Sequence[object]] = [[], record, ncu]
            times = [seconds(*tool, *PROGRAM, "--steps", count) for tool in tools]
            table.writerow([count, card, *times])


if __name__ == "__main__":
    main(*sys.argv[1:])
