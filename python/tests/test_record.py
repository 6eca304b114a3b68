"""Records in place of costs."""

import numpy as np
import pytest

import blocksim


def test_a_record_gives_the_same_times_from_python_and_from_its_saved_table(repository, command):
    folder = repository / "results" / "recording" / "particles"
    table = command("predict", folder / "timings.csv")["rows"]
    kernel = blocksim.Kernel(*(table[0][key] for key in ("threads", "registers", "shared_bytes")))
    records = [blocksim.Recorded(np.load(folder / f"records/launch-{n}.npz")) for n in range(8)]
    timings = [
        blocksim.Timing(kernel, record, float(row["time_us"]), timer="kernel", gpu="h100-sxm")
        for record, row in zip(records, table)
    ]
    assert blocksim.fit(timings).predict(records[2]).predicted_us == table[2]["predicted_us"]
    blocksim.save_timings(timings, "t.csv")
    assert command("predict t.csv")["rows"][2]["predicted_us"] == table[2]["predicted_us"]


@pytest.mark.parametrize(("launch", "threads"), [(1, 256), (7, 128), (13, 512), (19, 384)])
def test_blind_counts_get_costs_that_follow_the_true_trips(repository, launch, threads):
    """These launches have evenly spread trips, which a crowd hides best."""
    folder = repository / "results" / "recording" / "blind"
    record = np.load(folder / f"recording/records/launch-{launch}.npz")
    costs = blocksim.Timing(blocksim.Kernel(threads, 32), blocksim.Recorded(record)).costs
    durations = record["end_ns"].astype(float) - record["start_ns"]
    trips = np.load(folder / "trips.npz")[f"arr_{launch}"]
    of_costs, of_durations = np.corrcoef([trips, costs.ravel(), durations.ravel()])[0, 1:]
    assert of_costs > of_durations + 0.1


def test_a_record_says_which_blocks_skip():
    timing = blocksim.Timing(blocksim.Kernel(32, 32), blocksim.Recorded({"barriers": [0, 40, 80]}))
    assert timing.costs.ravel() == pytest.approx([0, 2 / 3, 4 / 3])


@pytest.mark.parametrize("arrays", [{}, [1, 2], {"barriers": [1], "sm": [1, 2]}, {"sm": ["a"]}])
def test_arrays_that_are_no_record_are_refused(arrays):
    with pytest.raises(blocksim.InputError):
        blocksim.Recorded(arrays)


def test_with_no_gpu_nothing_is_called(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(blocksim.NoGpuError):
        blocksim.record(lambda: pytest.fail("it was called"))
