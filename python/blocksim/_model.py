"""Fitting kernels to timings, and predicting with them."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from . import _advice, _native, _values
from ._advice import Advice
from ._errors import Error, InputError
from ._progress import follow, warn
from ._results import Prediction, Result
from ._timings import Kernel, LaunchMode, Timer, Timing, in_memory
from ._values import File, Path

Table: TypeAlias = Path | Iterable[Timing]

T = TypeVar("T")


class Model:
    """Kernels that were fitted on one device. It comes from `fit` or `Model.load`, and pickles.

    `device` is the device's name, and `kernels` lists the kernels as they were timed. After a
    `fit`, the attribute `fit` shows how well it went; in a loaded model it is None.
    """

    def __init__(self, file: File, fit: Result | None = None) -> None:
        self._loaded, self._json, self.device, timed = follow(_native.load_model, file)
        self.fit = fit
        self.kernels = [Kernel(*block, name) for name, _, blocks in timed for block in blocks]
        self._timers = {name.lower(): timer for name, timer, _ in timed}

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Reads the file that `save` or `blocksim fit` wrote."""
        return cls(_values.path("path", path))

    def save(self, path: Path) -> None:
        """Writes the model as JSON. It replaces an earlier model, and no other kind of file."""
        follow(_native.save_model, self._loaded, _values.path("path", path))

    def predict(
        self,
        costs: ArrayLike,
        sharing: ArrayLike | None = None,
        *,
        kernel: Kernel | str | None = None,
        timer: Timer | None = None,
        cluster: int = 1,
        sms: int | None = None,
        repeat: int = 1,
        launch_mode: LaunchMode = "stream",
        device: Path | None = None,
        trials: int | None = None,
        seed: int = 1,
    ) -> Prediction:
        """Predicts the time of a launch whose blocks have these costs, with x as the last axis.

        `kernel` is needed if the model holds several, or for another block size. The time is of
        the kind that the timings were, unless `timer` says otherwise. `cluster`, `sms`, `repeat`
        and `launch_mode` are as in a `Timing`. `device` is another card to transfer the model to,
        which widens the interval. Without `trials`, there are as many as the interval needs.
        """
        launch = self._launcher(kernel, timer, cluster, sms, repeat, launch_mode)(costs, sharing)
        return Prediction(self._answer([launch], device, _sampling(trials, seed, ())))

    def estimate(
        self,
        costs: ArrayLike,
        sharing: ArrayLike | None = None,
        *,
        kernel: Kernel | str | None = None,
        timer: Timer | None = None,
        cluster: int = 1,
        sms: int | None = None,
        repeat: int = 1,
        launch_mode: LaunchMode = "stream",
        seed: int = 1,
    ) -> float:
        """The predicted time in microseconds, with no interval: for a search over many launches.

        It is the `predicted_us` of `predict` with `trials=1`, and comes several times sooner.
        """
        launch = self._launcher(kernel, timer, cluster, sms, repeat, launch_mode)(costs, sharing)
        block = launch.kernel
        asked = vars(launch) | {
            "kernel": block.name,
            "block": (
                _values.extent("threads", block.threads),
                block.registers,
                block.shared_bytes,
            ),
            "costs": launch.costs.tobytes(),
            "sharing": None if launch.sharing is None else launch.sharing.tobytes(),
        }
        _, seed, _ = _sampling(None, seed, ())
        time_us, warnings = follow(_native.estimate, self._loaded, asked, seed)
        for warning in warnings:
            warn(warning)
        return time_us

    def predict_many(
        self,
        launches: Path | Iterable[ArrayLike | Timing],
        *,
        kernel: Kernel | str | None = None,
        timer: Timer | None = None,
        cluster: int = 1,
        sms: int | None = None,
        repeat: int = 1,
        launch_mode: LaunchMode = "stream",
        device: Path | None = None,
        trials: int | None = None,
        seed: int = 1,
    ) -> Result:
        """Predicts many launches in parallel, and gives one of `rows` for each.

        `launches` is the path of a table, or holds costs, `Costs` or `Timing`s. The other arguments
        are as in `predict`, but a `Timing` and a table's row have their own kernel, timer and way
        of launching. A measured time is shown beside its prediction.
        """
        launcher = self._launcher(kernel, timer, cluster, sms, repeat, launch_mode)

        def launch(number: int, given: ArrayLike | Timing) -> Timing:
            try:
                return given if isinstance(given, Timing) else launcher(given, None)
            except InputError as error:
                place = [f"`launches[{number}]`", *error.place]
                raise InputError(error.cause, error.remedy, place) from None

        table: Table
        if isinstance(launches, str | os.PathLike):
            table = launches
        else:
            table = [launch(*each) for each in enumerate(_values.listed("launches", launches))]
        return Result(self._answer(table, device, _sampling(trials, seed, ())))

    def advise(
        self,
        costs: ArrayLike,
        sharing: ArrayLike | None = None,
        *,
        axes: Iterable[str] | None = None,
        loop_registers: int | None = None,
        out: Path | None = None,
        kernel: Kernel | str | None = None,
        timer: Timer | None = None,
        cluster: int = 1,
        sms: int | None = None,
        repeat: int = 1,
        launch_mode: LaunchMode = "stream",
        device: Path | None = None,
        trials: int | None = None,
        seed: int = 1,
    ) -> Advice:
        """Ranks ways to make a launch with these costs faster, as `blocksim advise` does.

        `axes` names the axes of the grid along which you can reorder the data, such as "z" or
        ["y", "z"]; without it, all three. `loop_registers` is a thread's registers once the kernel
        loops, as persistent blocks do. With `out`, it writes a report to that folder. The other
        arguments are as in `predict`.
        """
        launch = self._launcher(kernel, timer, cluster, sms, repeat, launch_mode)(costs, sharing)
        trials, seed, _ = _sampling(trials, seed, ())
        manifest = _advice.manifest(self._json, launch, axes, loop_registers, trials, seed)
        return _advice.advise(manifest, out, device)

    def _answer(self, table: Table, device: Path | None, sampling: object) -> "_native.Answer":
        arguments = self._loaded, _values.optional_path("device", device), sampling
        return _numbered(table, _call(_native.predict_with, table, *arguments))

    def _launcher(
        self,
        kernel: Kernel | str | None,
        timer: Timer | None,
        cluster: int,
        sms: int | None,
        repeat: int,
        launch_mode: LaunchMode,
    ) -> Callable[[ArrayLike, ArrayLike | None], Timing]:
        """Makes a launch of costs and their sharing."""

        def launch(costs: ArrayLike, sharing: ArrayLike | None) -> Timing:
            chosen = self._kernel(kernel)
            own = self._timers.get(chosen.name.lower(), "events") if timer is None else timer
            return Timing(
                chosen,
                costs,
                None,
                sharing,
                own,
                cluster=cluster,
                sms=sms,
                repeat=repeat,
                launch_mode=launch_mode,
            )

        return launch

    def _kernel(self, kernel: Kernel | str | None) -> Kernel:
        if isinstance(kernel, Kernel):
            return kernel
        name = None if kernel is None else _values.text("kernel", kernel).lower()
        found = [each for each in self.kernels if name in (None, each.name.lower())]
        if len(found) != 1:
            cause = "the model has " + ", ".join(map(str, self.kernels))
            raise InputError(cause, "give one of them, or its name", ["`kernel`"])
        return found[0]

    def __reduce__(self) -> tuple[type["Model"], tuple[File, Result | None]]:
        return type(self), (_file(self._json), self.fit)

    def __repr__(self) -> str:
        heading = f"Model of {', '.join(map(str, self.kernels))} on {self.device}"
        return heading if self.fit is None else f"{heading}\n\n{self.fit!r}"

    def _repr_html_(self) -> str | None:
        return None if self.fit is None else self.fit._repr_html_()


def fit(
    timings: Table,
    device: Path,
    *,
    trials: int | None = None,
    seed: int = 1,
    without: Sequence[str] = (),
) -> Model:
    """Fits each kernel to its timings: a list of `Timing`s, or the path of a table.

    `device` is a preset's name or a device file. `without` names mechanisms to leave out.
    """
    sampling = _sampling(trials, seed, without)
    answer, json = _call(_native.fit, timings, _values.path("device", device), sampling)
    return Model(_file(json), Result(_numbered(timings, answer)))


def predict(
    timings: Table,
    device: Path,
    *,
    trials: int | None = None,
    seed: int = 1,
    without: Sequence[str] = (),
) -> Result:
    """Fits as `fit` does, and gives one of `rows` for each launch, with or without a time."""
    sampling = _sampling(trials, seed, without)
    answer = _call(_native.predict, timings, _values.path("device", device), sampling)
    return Result(_numbered(timings, answer))


def _file(json: str) -> File:
    return "model", json.encode(), []


def _sampling(trials: object, seed: object, without: object) -> tuple[int | None, int, list[str]]:
    return (
        _values.optional_count("trials", trials, least=1),
        _values.count("seed", seed, most=_values.U64),
        _values.texts("without", without),
    )


def _call(function: Callable[..., T], table: Table, *arguments: Any) -> T:
    if isinstance(table, str | os.PathLike):
        return follow(function, _values.path("timings", table), *arguments)
    file = in_memory(table)
    try:
        return follow(function, file, *arguments)
    except Error as error:
        if error.place[:1] != (file[0],):
            raise
        raise type(error)(error.cause, error.remedy, [*map(_by_index, error.place[1:])]) from None


def _numbered(table: Table, answer: "_native.Answer") -> "_native.Answer":
    if not isinstance(table, str | os.PathLike):
        answer["warnings"] = [*map(_by_index, answer["warnings"])]
    return answer


def _by_index(sentence: str) -> str:
    """A caller who gave a list has seen no table, whose second line is the first launch."""
    return re.sub(r"\bline (\d+)", lambda line: f"launch {int(line[1]) - 2}", sentence)
