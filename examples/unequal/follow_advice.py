"""Records each kernel, follows the first advice, and times the result.

    python examples/unequal/follow_advice.py --out FOLDER [--blocksim COMMAND] [--further]

It also times other numbers of pieces. Each kernel gets a folder with its `recording`, the
`advice.json`, the times in `measured.csv`, and a manifest that lays them beside the advice.
Needs CuPy and what `blocksim record` needs.
"""

import argparse
import csv
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from further_kernels import PROBLEMS
from pieces import REPEATS

HERE = Path(__file__).resolve().parent
COUNTS = [*range(2, 133), *(round(2 ** (step / 4)) for step in range(29, 37))]
ORDERS = ["heaviest-first", "exact-grid", "split-2", "split-4", "split-8"]
CUTS = [f"cut-{count}{order}" for count in COUNTS for order in ("", "+heaviest-first")]
SPLITS = [f"split-{count}" for count in COUNTS]
KERNELS = ["sparse_product", "tile_rasteriser", "decode_attention"]
OF_EQUAL_BLOCKS = ["decode_attention", "spectra"]


def times_us(recording: Path) -> list[list[tuple[float, float]]]:
    """For each remedy and repeat: the time from the first kernel's start to the last one's end, and
    the part of it that follows the first kernel."""
    groups: list[list[tuple[float, float]]] = []
    with gzip.open(recording / "launches.csv.gz", "rt", newline="") as file:
        for row in csv.DictReader(file):
            if row["kernel"] == "hold":
                groups.append([])
            elif groups:
                groups[-1].append((float(row["start_us"]), float(row["time_us"])))
    times = [(sum(group[-1]) - group[0][0], sum(group[-1]) - sum(group[0])) for group in groups]
    return [times[first : first + REPEATS] for first in range(0, len(times), REPEATS)]


def write_manifest(folder: Path) -> None:
    """The first recorded launch, with the times that were measured after each remedy."""
    with (folder / "recording" / "timings.csv").open(newline="") as file:
        launch = next(csv.DictReader(file))
    with (folder / "measured.csv").open(newline="") as file:
        times = {row["remedy"]: row["time_us"] for row in csv.DictReader(file)}
    lines = [
        f'title = "{launch["kernel"].replace("_", " ").capitalize()}"',
        f'device = "{launch["gpu"]}"\n\n[[launch]]',
        f"grid = {launch['blocks']}\nthreads = {launch['threads']}",
        f'timings = "recording/timings.csv"\nrecord = "recording/{launch["record"]}"',
        "\n[advice.measured_us]",
        *(f'"{remedy}" = {us}' for remedy, us in times.items()),
    ]
    (folder / "advice.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")


def measure(blocksim: str, kernel: str, folder: Path) -> str:
    script, *named = ["further_kernels", kernel] if kernel in PROBLEMS else [kernel]
    program = ["--", sys.executable, str(HERE / f"{script}.py"), *named]
    recording, advice = str(folder / "recording"), folder / "advice.json"
    folder.mkdir(parents=True)
    subprocess.run([blocksim, "record", "--name", kernel, "--out", recording, *program], check=True)
    advice.write_bytes(subprocess.check_output([blocksim, "advise", recording, "--format", "json"]))
    first = json.loads(advice.read_bytes())["scenarios"][0]["remedies"][0]

    others = SPLITS if kernel in OF_EQUAL_BLOCKS else ORDERS + CUTS
    with tempfile.TemporaryDirectory() as scratch:
        after, asked = Path(scratch, "after"), ["--advice", str(advice), "--remedies", *others]
        record = [blocksim, "record", "--once", "--out", str(after)]
        subprocess.run([*record, *program, *asked], check=True)
        times = times_us(after)
    rows = [("as-is", False), (first["remedy"], True), *((name, False) for name in others)]
    with (folder / "measured.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["remedy", "advised", "time_us", "least_us", "most_us", "join_us"])
        for (name, advised), own in zip(rows, times, strict=True):
            spans, joins = zip(*own, strict=True)
            figures = median(spans), min(spans), max(spans), median(joins)
            table.writerow([name, str(advised).lower(), *(f"{us:.3f}" for us in figures)])
    write_manifest(folder)
    before, after_us = (median(span for span, _ in own) for own in times[:2])
    return (
        f"{kernel}: {first['remedy']} took {after_us:.1f} µs against {before:.1f} µs, "
        f"{before / after_us:.2f} times as fast. Predicted: {first['speedup']:.2f} "
        f"({first['speedup_low']:.2f} to {first['speedup_high']:.2f})."
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--blocksim", default="blocksim", help="the command")
    parser.add_argument("--further", action="store_true", help="take those of further_kernels.py")
    arguments, status = parser.parse_args(), 0
    for kernel in PROBLEMS if arguments.further else KERNELS:
        try:
            print(measure(arguments.blocksim, kernel, arguments.out / kernel), flush=True)
        except (subprocess.CalledProcessError, OSError) as error:
            print(f"{kernel}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
