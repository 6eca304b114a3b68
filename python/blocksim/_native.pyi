from typing import TypeAlias, TypedDict, type_check_only

from ._progress import Listener
from ._timings import Timer
from ._values import File

_Block: TypeAlias = tuple[list[int], int, int]
_Sampling: TypeAlias = tuple[int | None, int, list[str]]

VERSION: str

@type_check_only
class Answer(TypedDict):
    text: str
    csv: str
    json: str
    figures: list[tuple[str, str]]
    warnings: list[str]
    notes: list[str]
    written: list[str]

@type_check_only
class LoadedModel: ...

def command(arguments: list[str]) -> int: ...
def block_costs(listener: Listener, tiling: str) -> tuple[list[int], bytes, bytes]: ...
def fit(
    listener: Listener, table: File, device: File, sampling: _Sampling
) -> tuple[Answer, str]: ...
def predict(listener: Listener, table: File, device: File, sampling: _Sampling) -> Answer: ...
def predict_with(
    listener: Listener, table: File, model: LoadedModel, device: File | None, sampling: _Sampling
) -> Answer: ...
def estimate(
    listener: Listener, model: LoadedModel, asked: dict[str, object], seed: int
) -> tuple[float, list[str]]: ...
def load_model(
    listener: Listener, model: File
) -> tuple[LoadedModel, str, str, list[tuple[str, Timer, list[_Block]]]]: ...
def save_model(listener: Listener, model: LoadedModel, path: str) -> None: ...
def run(
    listener: Listener,
    manifest: File,
    out: str | None,
    max_error: float | None,
    device: File | None,
    without: list[str],
) -> Answer: ...
def measure(
    listener: Listener,
    manifest: File,
    out: str | None,
    max_error: float | None,
    remeasure: bool,
    no_report: bool,
) -> Answer | None: ...
def advise(listener: Listener, manifest: File, out: str | None, device: File | None) -> Answer: ...
def score_advice(listener: Listener, manifests: str, device: File | None) -> Answer: ...
def compare(listener: Listener, folders: list[str], out: str | None) -> Answer: ...
def reproduce(listener: Listener, folder: str, manifest: File | None) -> Answer: ...
def occupancy(
    listener: Listener,
    device: File,
    block: _Block,
    barriers: int,
    grid: tuple[int, int, int] | None,
    cluster: int | None,
    sms: int | None,
) -> Answer: ...
def devices(listener: Listener, device: File | None) -> Answer: ...
def calibrate(listener: Listener, out: str | None, remeasure: bool) -> Answer: ...
def inspect(listener: Listener, file: File, given: dict[str, object]) -> Answer: ...
def split(listener: Listener, device: File, block: _Block, given: dict[str, object]) -> Answer: ...
