"""The same jobs for today's blocksim and for its first release, each as its CPU-seconds."""

import csv
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import numpy as np
from programs import HERE, timed

import blocksim

FIRST_RELEASE = "ca913741ab215b4628c904d634097f57d6f674c3"
PRODUCTION = HERE.parent / "tests" / "data" / "production"
ATTENTION = ("fa2_d96_causal", "fa2_d64_mha_full", "fa2_d192_causal", "memeff_d32")
# The release knows no others.
COLUMNS = ["kernel", "threads", "registers", "shared_bytes", "blocks", "mask", "time_us"]
DEVICE = ("--device", "h100-sxm")
# The release simulates every repeated row anew. Asked once, its fit's noise hides the predictions.
RELEASE_REPEATS = 10

Row = dict[str, str]


def check_out(folder: Path) -> Path:
    """The release's sources."""
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=HERE.parent)
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    # Otherwise Cargo takes it for a stray member of the workspace around it.
    with (folder / "Cargo.toml").open("a") as manifest:
        manifest.write("\n[workspace]\n")
    return folder


def cpu_s(*command: object) -> float:
    return timed([*map(str, command)], 1, lambda _: 0.0).cpu_s


class Jobs:
    """Four attention kernels, with about 26 timings to fit and 27 launches to predict for each."""

    def __init__(self, ours: Path, release: Path, folder: Path) -> None:
        self.ours, self.release, self.folder = ours, release, folder
        with (PRODUCTION / "timings.csv").open(newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["kernel"] in ATTENTION]
        with np.load(PRODUCTION / "masks.npz") as masks:
            for row, column in ((row, column) for row in rows for column in ("mask", "sharing")):
                name = row[column].removeprefix("masks.npz:")
                np.save(folder / name, masks[name].ravel())
                row[column] = f"{name}.npy"
        self.given = [row for row in rows if row["role"] != "case"]
        cases = [row for row in rows if row["role"] == "case"]
        self.gpu_s = mean(float(row["time_us"]) for row in cases) / 1e6
        self.asked = [row | {"time_us": ""} for row in cases]
        self.model = folder / "model.json"

    def table(self, rows: list[Row], *more_columns: str) -> Path:
        path = self.folder / "table.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, [*COLUMNS, *more_columns], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        return path

    def fit(self) -> float:
        table = self.table(self.given, "sharing", "timer")
        self.model.unlink(missing_ok=True)
        return cpu_s(self.ours, "fit", table, *DEVICE, "--out", self.model) / len(ATTENTION)

    def release_fit(self) -> float:
        return cpu_s(self.release, "predict", self.table(self.given), *DEVICE) / len(ATTENTION)

    def prediction(self) -> float:
        table = self.table(self.asked, "sharing", "timer")
        return cpu_s(self.ours, "predict", table, "--model", self.model) / len(self.asked)

    def release_prediction(self) -> float:
        """It cannot save a model, so its fit is subtracted."""
        asked = self.asked * RELEASE_REPEATS
        both = cpu_s(self.release, "predict", self.table(self.given + asked), *DEVICE)
        return (both - self.release_fit() * len(ATTENTION)) / len(asked)

    def point_estimate(self) -> float:
        model = blocksim.Model.load(self.model)
        arrays = [
            [np.load(self.folder / row[it]) for it in ("mask", "sharing")] for row in self.asked
        ]
        start = time.process_time()
        for row, (costs, sharing) in zip(self.asked, arrays, strict=True):
            model.estimate(costs, sharing, kernel=row["kernel"])
        return (time.process_time() - start) / len(self.asked)

    def experiment(self, binary: Path) -> Callable[[], float]:
        manifest = HERE.parent / "experiments" / "block-skip-h100.toml"
        report = self.folder / ("report" if binary == self.ours else "release-report")
        return lambda: cpu_s(binary, "run", manifest, "--out", report)
