"""Fit a record, or open a stored run, of any kind."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.runs.file import Stored, opened
from raingate.runs.handle import Handle
from raingate.runs.run import Run
from raingate.runs.settings import Settings
from raingate.workflows.kinds import KINDS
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
    """Open a run saved by `Run.save` or ``raingate fit``."""
    with opened(Path(path), "run") as stored:
        run = KINDS[stored.kind].run.from_groups(stored.record, _migrated(stored), stored.groups)
    run.seconds = stored.seconds
    return run


def _migrated(stored: Stored) -> Settings:
    """Bring what was stored up to the present format, and give its settings."""
    kind = KINDS[stored.kind]
    kind.migrate(stored.format, stored.settings, stored.groups)
    return kind.settings.from_dict(stored.settings)


def _settings(settings: Settings | None, options: dict[str, Any]) -> Settings:
    combined = settings_from(options, settings)
    if settings:
        refuse_idle(chosen_options(settings), combined)
    return combined


def start(record: Record, settings: Settings | None = None, **options: Any) -> Fit:
    """Begin a fit in the background. Keyword options are fields of the settings."""
    return Fit(record, _settings(settings, options)).start()


def fit(record: Record, settings: Settings | None = None, **options: Any) -> Run:
    """Fit a catchment or, with ``target=``, a station. Keyword options are fields of the settings."""
    handle = Fit(record, _settings(settings, options))
    while handle.advance():
        pass
    if not (run := handle.wait()):
        raise InputError("The fit ended before it had anything to keep.")
    return run
