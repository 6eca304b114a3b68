"""Holds the first advice for each stored kernel against its measured numbers of pieces.

    python examples/unequal/score_pieces.py --blocksim target/release/blocksim --out scores

Needs NumPy and no GPU.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

RESULTS = Path(__file__).resolve().parents[2] / "results" / "unequal"
SEEDS = range(1, 7)
HEADING = [
    "Kernel",
    "Card",
    "Advice",
    "Predicted speed-up",
    "Measured",
    "Mean loss (%)",
    "Worst (%)",
    "Simple rule (%)",
]


def answer(blocksim: str, *arguments: str) -> Any:
    return json.loads(subprocess.check_output([blocksim, *arguments, "--format", "json"]))


def first_advice(blocksim: str, folder: Path, seed: int) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "recording").symlink_to(folder / "recording")
        manifest = Path(scratch, "advice.toml")
        manifest.write_bytes(b"seed = %d\n" % seed + (folder / "advice.toml").read_bytes())
        return answer(blocksim, "advise", str(manifest))["scenarios"][0]["remedies"][0]


def time_us(measured: dict[str, float], remedy: str) -> float:
    """A count that was not timed lies on the line between its neighbours."""
    before, count, after = re.split(r"(\d+)", remedy)
    names = {n: f"{before}{n}{after}" for n in range(1000)}
    timed = {n: measured[name] for n, name in names.items() if name in measured}
    return float(np.interp(int(count), list(timed), list(timed.values())))


def simple_rule(blocksim: str, folder: Path, launch: dict[str, str]) -> str:
    """The remedy whose pieces are each one slot's share of all the counted accesses."""
    block = ["--threads", launch["threads"], "--registers", launch["registers"]]
    block += ["--shared-bytes", launch["shared_bytes"], "--device", launch["gpu"]]
    slots = answer(blocksim, "occupancy", *block)["blocks_per_wave"]
    with np.load(folder / "recording" / launch["record"]) as record:
        costs = record["global_accesses"].astype(float) + record["shared_accesses"]
    count = int(slots * costs.max() / costs.sum())
    return f"split-{count}" if costs.min() == costs.max() else f"cut-{count}+heaviest-first"


def cells(blocksim: str, folder: Path) -> list[str]:
    with (folder / "measured.csv").open(newline="") as file:
        measured = {row["remedy"]: float(row["time_us"]) for row in csv.DictReader(file)}
    with (folder / "recording" / "timings.csv").open(newline="") as file:
        launch = next(csv.DictReader(file))

    def loss(remedy: str) -> float:
        return 100 * (time_us(measured, remedy) / min(measured.values()) - 1)

    advised = [first_advice(blocksim, folder, seed) for seed in SEEDS]
    first, losses = advised[0], [loss(advice["remedy"]) for advice in advised]
    return [
        folder.name.replace("_", " ").capitalize(),
        launch["gpu"][:4].upper(),
        f"`{first['remedy']}`",
        "{speedup:.1f} ({speedup_low:.1f} to {speedup_high:.1f})".format(**first),
        f"{measured['as-is'] / time_us(measured, first['remedy']):.1f}",
        f"{np.mean(losses):.1f}",
        f"{max(losses):.1f}",
        f"{loss(simple_rule(blocksim, folder, launch)):.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the advised numbers of pieces.")
    parser.add_argument("--blocksim", default="blocksim", help="the command to score")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the table")
    arguments = parser.parse_args()
    rows = [cells(arguments.blocksim, path.parent) for path in RESULTS.glob("*/advice.toml")]
    rows.sort(key=lambda row: (row[1], row[0]))
    rule = ["---"] * 3 + ["--:"] * 5
    table = "".join(f"| {' | '.join(row)} |\n" for row in [HEADING, rule, *rows])
    (arguments.out / "tables").mkdir(parents=True, exist_ok=True)
    (arguments.out / "tables" / "pieces.md").write_text(table, encoding="utf-8")
    print(table)


if __name__ == "__main__":
    main()
