"""Time a Triton kernel, and let blocksim predict the launches that it was not given.

    python examples/triton/padded_softmax.py [--out FOLDER] [--device PRESET]

The kernel takes the softmax of each live row of a padded batch. The script writes a timings table
and masks, calls `blocksim predict`, and then times the masks too, to show how near it came.
Needs PyTorch, Triton, a GPU, and `blocksim` on the PATH.
"""

import argparse
import csv
import statistics
import subprocess
from pathlib import Path

import numpy as np
import torch
import triton
import triton.language as tl

SEQUENCES, PADDED_LENGTH, WIDTH = 32, 512, 4096
ROWS = SEQUENCES * PADDED_LENGTH
WARPS = 8
COLUMNS = [
    "kernel",
    "threads",
    "registers",
    "shared_bytes",
    "blocks",
    "skip_pct",
    "mask",
    "time_us",
]


@triton.jit
def softmax(live: tl.tensor, source: tl.tensor, target: tl.tensor, width: tl.constexpr) -> None:
    row = tl.program_id(0)
    if tl.load(live + row) == 0:
        return
    columns = row * width + tl.arange(0, width)
    values = tl.load(source + columns)
    powers = tl.exp(values - tl.max(values))
    tl.store(target + columns, powers / tl.sum(powers))


class Bench:
    """The kernel with its buffers."""

    def __init__(self) -> None:
        self.source = torch.randn(ROWS, WIDTH, device="cuda")
        self.target = torch.empty_like(self.source)
        self.other_data = torch.ones(64 << 20, device="cuda")
        compiled = self.launch(torch.ones(ROWS, device="cuda"))
        torch.testing.assert_close(self.target, self.source.softmax(dim=1))
        self.resources = [32 * WARPS, compiled.n_regs, compiled.metadata.shared]

    def launch(self, live: torch.Tensor) -> triton.compiler.CompiledKernel:
        return softmax[(len(live),)](live, self.source, self.target, WIDTH, num_warps=WARPS)

    def time_us(self, live: torch.Tensor) -> float:
        live, times = live.cuda(), []
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        for _ in range(9):
            # These reads clear L2, and keep the GPU busy until Python has queued the launch.
            for _ in range(4):
                self.other_data.sum()
            start.record()
            self.launch(live)
            end.record()
            end.synchronize()
            times.append(1000 * float(start.elapsed_time(end)))
        return round(statistics.median(times), 3)


def padded_mask(longest: int) -> torch.Tensor:
    """One cost for each block: 1 for a row within its sequence, 0 for padding."""
    lengths = torch.randint(1, longest + 1, (SEQUENCES, 1))
    return (torch.arange(PADDED_LENGTH) < lengths).flatten().float()


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a Triton kernel and predict its masks.")
    parser.add_argument("--out", type=Path, default=Path("blocksim-out/triton"))
    parser.add_argument("--device", default="h100-sxm", help="this card's preset or device file")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(1)
    bench = Bench()

    # What blocksim is given: grids in which every block works or every block exits.
    sms = torch.cuda.get_device_properties(0).multi_processor_count
    working = [1, sms // 2, *(sms * count for count in (1, 2, 4, 8, 24)), ROWS]
    rows = [[blocks, 0, "", bench.time_us(torch.ones(blocks))] for blocks in working]
    rows += [[blocks, 100, "", bench.time_us(torch.zeros(blocks))] for blocks in (sms, ROWS)]

    # What it is asked: rows that have a mask and no time.
    masks = {f"longest-{longest}.npy": padded_mask(longest) for longest in (512, 128, 32, 8)}
    for name, mask in masks.items():
        np.save(arguments.out / name, mask.numpy().astype(np.uint8))
        rows.append([ROWS, "", name, ""])

    table = arguments.out / "timings.csv"
    with table.open("w", newline="") as file:
        lines = [COLUMNS, *(["softmax", *bench.resources, *row] for row in rows)]
        csv.writer(file, lineterminator="\n").writerows(lines)

    command = ["blocksim", "predict", str(table), "--device", arguments.device, "--format", "csv"]
    answer = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    print("mask,predicted_us,low_us,high_us,measured_us")
    for row in csv.DictReader(answer.splitlines()):
        if row["mask"]:
            predicted = [row[key] for key in ("mask", "predicted_us", "low_us", "high_us")]
            print(*predicted, bench.time_us(masks[row["mask"]]), sep=",")


if __name__ == "__main__":
    main()
