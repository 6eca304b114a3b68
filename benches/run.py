#!/usr/bin/env python3
"""Times blocksim beside nexosim, SimPy and a bare heap, and prints docs/performance.md's tables."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from programs import HERE, Meter, Program, Usage, Workload, blocksim, peer

AGREEMENT_PCT = 1.0
FIXED = "blocksim, fixed block times"
USUAL_SIMPY, LEAN_SIMPY = "SimPy, a process a block", "SimPy, a process a slot"
KERNELS = {f"blocksim, calibrated, {name}": name for name in ("issue-bound", "dram-bound")}
SPARSE = Workload(blocks=143_000_000, skip_pct=99.95)

Row = tuple[str, ...]


def build(crate: Path, binary: str) -> Path:
    target = crate / "target"
    command = ["cargo", "build", "--release", "--locked", "--target-dir", str(target)]
    subprocess.run(command, cwd=crate, check=True)
    return target / "release" / binary


def print_table(header: Row, rows: Iterator[Row]) -> None:
    print(f"| {' | '.join(header)} |\n| --- |{' --: |' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def check_agreement(usages: dict[str, Usage]) -> None:
    """Speeds can be compared only if the programs simulate the same thing."""
    runtimes = {name: usage.runtime_us for name, usage in usages.items()}
    if max(runtimes.values()) > min(runtimes.values()) * (1 + AGREEMENT_PCT / 100):
        sys.exit(f"the simulated runtimes differ by more than {AGREEMENT_PCT} %: {runtimes}")


def speeds(usages: dict[str, Usage]) -> Iterator[Row]:
    for name, usage in usages.items():
        yield (
            name,
            f"{Workload().blocks / usage.cpu_s / 1e6:.2f}",
            f"{usages['BinaryHeap loop'].cpu_s / usage.cpu_s:.2f}×",
            f"{usage.runtime_us / 1e3:.2f}",
        )


def ratios(meter: Meter, ours: Program, usages: dict[str, Usage]) -> Iterator[Row]:
    slower = max(KERNELS, key=lambda name: usages[name].cpu_s)
    full = Workload(kernel=KERNELS[slower])

    def speed_up(name: str, other: str) -> str:
        return f"{usages[other].cpu_s / usages[name].cpu_s:.1f}×"

    yield "Fixed block times, against nexosim", speed_up(FIXED, "nexosim"), "≥ 5×"
    yield "Calibrated model, against nexosim", speed_up(slower, "nexosim"), "≥ 2×"
    for simpy in (USUAL_SIMPY, LEAN_SIMPY):
        yield f"Calibrated model, against {simpy}", speed_up(slower, simpy), "≥ 50×"

    # Longer than the others, since calibration is a large part of what is subtracted.
    trials = 2 * meter.enough_trials(ours, full)
    one = meter.per_trial(ours, full, trials)
    two = meter.per_trial(ours, replace(full, threads=2), trials)
    yield "Two threads against one, wall time", f"{one.wall_s / two.wall_s:.2f}×", "≥ 1.7×"

    sparse = meter.per_trial(ours, replace(SPARSE, kernel=full.kernel))
    dense = meter.per_trial(ours, replace(full, blocks=7_000_000))
    as_dense = f"{7 * sparse.cpu_s / dense.cpu_s:.1f} M"
    yield "143 M blocks, 99.95 % skipped, cost as much as a dense grid of", as_dense, "≤ 7 M"
    yield "Peak memory of that run, with its report", f"{sparse.peak_mb:.0f} MB", "< 100 MB"

    blocks = meter.per_trial(ours, replace(full, blocks=10 * full.blocks))
    yield "Time for ten times the blocks", f"{blocks.cpu_s / one.cpu_s:.1f}×", "≤ 12×"
    many = meter.per_trial(ours, full, 10 * trials)
    yield "Time for ten times the trials", f"{10 * many.cpu_s / one.cpu_s:.1f}×", "≤ 12×"
    small, large = (meter.per_trial(ours, Workload(sms=sms)) for sms in (132, 1320))
    yield (
        "Time for ten times the SMs, fixed block times",
        f"{large.cpu_s / small.cpu_s:.1f}×",
        "≤ 12×",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocksim", type=Path, help="a binary to time, instead of building one")
    parser.add_argument("--seconds", type=float, default=2, help="the least time for one timing")
    parser.add_argument("--repeats", type=int, default=3, help="timings to take the fastest of")
    options = parser.parse_args()
    meter = Meter(options.seconds, options.repeats)
    ours = blocksim(options.blocksim or build(HERE.parent, "blocksim"))
    peers = str(build(HERE / "peers", "blocksim-peers"))

    fixed_time_models = {
        USUAL_SIMPY: peer(sys.executable, str(HERE / "simpy_model.py"), "block"),
        LEAN_SIMPY: peer(sys.executable, str(HERE / "simpy_model.py"), "slot"),
        "nexosim": peer(peers, "nexosim"),
        "BinaryHeap loop": peer(peers, "heap"),
        FIXED: ours,
    }
    usages = {name: meter.per_trial(run, Workload()) for name, run in fixed_time_models.items()}
    check_agreement(usages)
    for name, kernel in KERNELS.items():
        usages[name] = meter.per_trial(ours, Workload(kernel=kernel))

    header = ("Model", "M blocks per CPU-second", "Against the heap loop", "Runtime (ms)")
    print_table(header, speeds(usages))
    print_table(("Ratio", "Measured", "Target"), ratios(meter, ours, usages))


if __name__ == "__main__":
    main()
