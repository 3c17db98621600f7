"""Fit a record, or open a stored run, of any kind."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, Unpack, overload

from raingate.catchment.run import CatchmentRun
from raingate.catchment.settings import CatchmentSettings
from raingate.data.keywords import ReadKeywords
from raingate.data.reading import Data
from raingate.data.record import Record
from raingate.display import in_notebook, notebook
from raingate.errors import InputError
from raingate.runs.file import Stored, opened
from raingate.runs.handle import Handle
from raingate.runs.run import Run
from raingate.runs.settings import Settings
from raingate.station.run import StationRun
from raingate.workflows.keywords import CatchmentKeywords, FitKeywords, StationKeywords
from raingate.workflows.kinds import KINDS
from raingate.workflows.reading import read
from raingate.workflows.relevance import chosen_options, refuse_idle, settings_from


class Fit(Handle):
    """A fit in progress, which can be watched, paused, stopped and run for longer.

    With ``checkpoint``, its state is saved there every few seconds, and `Fit.restore` carries on from it.
    """

    def __init__(self, record: Record, settings: Settings, checkpoint: str | Path | None = None) -> None:
        super().__init__(KINDS[settings.kind].engine(record, settings), settings.extensions or 0, checkpoint)

    @classmethod
    def restore(cls, checkpoint: str | Path) -> Self:
        with opened(Path(checkpoint), "checkpoint") as stored:
            settings = _migrated(stored)
            fit = cls(stored.record, settings)
            fit._carry_on(stored, settings.extensions, Path(checkpoint))
        return fit

    @classmethod
    def resumed(cls, record: Record, settings: Settings, checkpoint: str | Path) -> Self:
        """Carry on from the checkpoint if it is of this very fit. Otherwise start afresh."""
        fresh = cls(record, settings, checkpoint)
        with suppress(InputError):
            saved = cls.restore(checkpoint)
            settings = saved.settings.replace(extensions=saved.settings.extensions or 0)
            if settings == fresh.settings and saved.record.to_dataset().identical(fresh.record.to_dataset()):
                return saved
        return fresh


def load(path: str | Path) -> Run:
    """Open a run saved by `Run.save` or ``raingate fit``, in this release or an earlier one.

    Args:
        path: The run file. If it uses your own expert, register that first.
    """
    with opened(Path(path), "run") as stored:
        run = KINDS[stored.kind].run.from_groups(stored.record, _migrated(stored), stored.groups)
    run.seconds = stored.seconds
    return run


def _migrated(stored: Stored) -> Settings:
    """Bring what was stored up to the present format, and give its settings."""
    kind = KINDS[stored.kind]
    kind.migrate(stored.format, stored.settings, stored.groups)
    return kind.settings.from_dict(stored.settings)


def _prepared(data: Data, settings: Settings | None, options: Mapping[str, Any]) -> Fit:
    reading = {name: value for name, value in options.items() if name in ReadKeywords.__annotations__}
    combined = settings_from({name: value for name, value in options.items() if name not in reading}, settings)
    if settings:
        refuse_idle(chosen_options(settings), combined)
    if isinstance(data, Record) and not reading:
        return Fit(data, combined)
    every: Any = combined.reading | reading
    return Fit(read(data, **every), combined)


def start(record: Data, settings: Settings | None = None, **options: Unpack[FitKeywords]) -> Fit:
    """Begin a fit in the background. It takes what `fit` takes, and gives a handle to watch, pause or stop."""
    return _prepared(record, settings, options).start()


@overload
def fit(
    record: Data, settings: CatchmentSettings | None = None, **options: Unpack[CatchmentKeywords]
) -> CatchmentRun: ...
@overload
def fit(record: Data, settings: None = None, **options: Unpack[StationKeywords]) -> StationRun: ...
@overload
def fit(record: Data, settings: Settings, **options: Unpack[FitKeywords]) -> Run: ...
def fit(record: Data, settings: Settings | None = None, **options: Any) -> Run:
    """Fit a catchment or, with ``target``, a station.

    Args:
        record: A record, or anything that `read` takes: a file, a pandas DataFrame or an xarray Dataset.
        settings: Choices to start from, such as an earlier run's.
        options: The fields of `CatchmentSettings` or `StationSettings`, and any reading options.

    Raises:
        InputError: If the data or the options will not do. The message names the cause.
    """
    handle = _prepared(record, settings, options)
    show = notebook().LiveTraces().show if in_notebook() else lambda _: None
    while handle.advance():
        show(handle)
    show(handle)
    if not (run := handle.wait()):
        raise InputError("The fit ended before it had anything to keep.")
    return run
