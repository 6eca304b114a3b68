"""Score predictions from the stored records of `further.py`, and tabulate the results of the others.

    python experiments/recording/tables.py --blocksim target/release/blocksim --out scores

Needs NumPy and no GPU.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

RESULTS = Path(__file__).resolve().parents[2] / "results" / "recording"
KERNELS = {
    "window_attention": "FlashAttention, sliding window",
    "tile_product": "A block-sparse product (Triton)",
    "ragged_norm": "Norms of ragged rows (Triton)",
    "edit_distance": "Edit distances (CuPy)",
    "histograms": "Histograms of documents (CuPy)",
}
SCORES = ["Launches", "Mean (%)", "Worst (%)", "In interval (%)"]
CHECKS = [
    "Program",
    "Card",
    "Launches",
    "Records",
    "Same bits",
    "Runs",
    "Times within 3 % or 1 µs",
    "The profiler with itself",
    "Difference in sum (%)",
    "Least correlation",
    "Skips that differ",
]
RACE = ["Steps", "Card", "Alone (s)", "`blocksim record` (s)", "`ncu --set basic` (s)"]
MANIFEST = """device = "{gpu}"
[[launch]]
grid = {blocks}
threads = {threads}
timings = "one.csv"
record = "{record}"
"""

Row = dict[str, str]


def predicted(blocksim: str, kernel: str, given: int) -> list[Row]:
    """The other launches, by a model of the first `given` records."""
    with tempfile.TemporaryDirectory() as scratch:
        table, model = Path(scratch, "given.csv"), Path(scratch, "model.json")
        lines = (RESULTS / "further" / f"{kernel}-given.csv").read_text().splitlines(keepends=True)
        archive = RESULTS / "further" / f"{kernel}-given.npz"
        Path(scratch, archive.name).symlink_to(archive)
        table.write_text("".join(lines[: 1 + given]))
        subprocess.run([blocksim, "fit", table, "--out", model], check=True, capture_output=True)
        others = RESULTS / "further" / f"{kernel}-others.csv"
        printed = subprocess.check_output(
            [blocksim, "predict", others, "--model", model, "--format", "csv"], text=True
        )
    return list(csv.DictReader(printed.splitlines()))


def sorting_gains(blocksim: str) -> list[list[str]]:
    """For each kernel of `blind.py`: the advice from one record at a time, against the measured gain."""
    folder = RESULTS / "blind"
    header, *lines = (folder / "recording" / "timings.csv").read_text().splitlines()
    as_is, after = np.loadtxt(folder / "sorted.csv", delimiter=",", skiprows=1).T
    scores: dict[str, list[tuple[float, bool, float]]] = {}
    for line, row, gain in zip(lines, csv.DictReader([header, *lines]), as_is / after, strict=True):
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "records").symlink_to(folder / "recording" / "records")
            Path(scratch, "one.csv").write_text(f"{header}\n{line}\n")
            manifest = Path(scratch, "one.toml")
            manifest.write_text(MANIFEST.format(**row))
            printed = subprocess.check_output([blocksim, "advise", manifest, "--format", "json"])
        remedies = json.loads(printed)["scenarios"][0]["remedies"]
        said = next(remedy for remedy in remedies if remedy["remedy"] == "sort-x")
        is_covered = said["speedup_low"] <= gain <= said["speedup_high"]
        score = abs(said["speedup"] / gain - 1), is_covered, abs(1 / gain - 1)
        scores.setdefault(row["kernel"].removeprefix("blind_"), []).append(score)
    scores["All"] = [score for own in scores.values() for score in own]

    def figures(own: np.ndarray) -> list[str]:
        error, covered, unchanged = own.mean(axis=0)
        worst = own[:, 0].max()
        return [str(len(own)), f"{error:.1f}", f"{worst:.1f}", f"{covered:.0f}", f"{unchanged:.1f}"]

    return [[name, *figures(100 * np.array(own))] for name, own in scores.items()]


def cells(rows: list[Row], baselines: list[str]) -> list[str]:
    def ratios(name: str) -> np.ndarray:
        return np.array([float(row[f"{name}_us"]) / float(row["time_us"]) for row in rows])

    errors = [100 * abs(ratios(name) - 1) for name in ("predicted", *baselines)]
    covered = 100 * np.mean((ratios("low") <= 1) & (ratios("high") >= 1))
    means = [f"{each.mean():.1f}" for each in errors]
    return [str(len(rows)), means[0], f"{errors[0].max():.1f}", f"{covered:.0f}", *means[1:]]


def markdown(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---", *["--:"] * (len(heading) - 1)], *rows]
    return "".join(f"| {' | '.join(cell or '–' for cell in line)} |\n" for line in lines)


def stored(name: str) -> list[list[str]]:
    text = (RESULTS / name).read_text().replace("True", "yes").replace("False", "no")
    return list(csv.reader(text.splitlines()))[1:]


def tables(blocksim: str) -> dict[str, str]:
    eight, one = (
        {name: predicted(blocksim, kernel, given) for kernel, name in KERNELS.items()}
        for given in (8, 1)
    )
    both, heading = ["proportional", "regression"], [*SCORES, "Proportional (%)", "Regression (%)"]
    summary = [
        ["Eight records", *cells([row for rows in eight.values() for row in rows], both)],
        ["One record", *cells([row for rows in one.values() for row in rows], both[:1]), ""],
    ]
    return {
        "summary": markdown(["Fitted to", *heading], summary),
        "by-kernel": markdown(
            ["Kernel, from eight", *heading],
            [[name, *cells(rows, both)] for name, rows in eight.items()],
        ),
        "blind": markdown(["Kernel", *SCORES, "No gain (%)"], sorting_gains(blocksim)),
        "check": markdown(CHECKS, stored("check.csv")),
        "race": markdown(RACE, stored("race.csv")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Score blocksim on recorded kernels.")
    parser.add_argument("--blocksim", default="blocksim", help="the command to score")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the tables")
    arguments = parser.parse_args()
    (arguments.out / "tables").mkdir(parents=True, exist_ok=True)
    for name, text in tables(arguments.blocksim).items():
        (arguments.out / "tables" / f"{name}.md").write_text(text, encoding="utf-8")
        print(text)


if __name__ == "__main__":
    main()
