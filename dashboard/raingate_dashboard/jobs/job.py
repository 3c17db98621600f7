"""One run in the data folder, from queued to finished."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from raingate.errors import InputError

if TYPE_CHECKING:
    from raingate.runs import Run, Snapshot
    from raingate.workflows import Fit

State = Literal["running", "paused", "finished", "stopped", "failed"]


@dataclass(kw_only=True)
class About:
    """What lists and links need to know about a run, kept beside it as JSON."""

    owner: str
    token: str  # opens the run read-only; the id cannot be worked out from it
    name: str
    kind: str
    created: float
    state: State = "running"
    request: Literal["", "stop", "extend"] = ""  # asked for, and not yet acted on
    model: str = ""
    converged: bool | None = None
    problem: str = ""
    basis: str = ""  # a digest of the data and periods: runs that share it can be compared
    recipe: str = ""  # a digest of the data and settings, for a demo fit that others may share
    reused: bool = False  # copied from an identical fit
    revision: int = 0  # how many results it has had


@lru_cache(maxsize=8)
def _load(path: Path, revision: int) -> "Run":
    from raingate.workflows import load

    return load(path)


class Job:
    def __init__(self, folder: Path, about: About) -> None:
        self.id, self.folder, self.about = folder.name, folder, about
        self.run_path, self.checkpoint_path = folder / "run.nc", folder / "checkpoint.nc"
        self.fit: Fit | None = None  # in memory only while it is being worked on
        self.snapshot: Snapshot | None = None
        self.seconds = 0.0
        self.deleted = False
        self._saving = threading.Lock()

    @property
    def revision(self) -> int:
        return self.about.revision

    @property
    def has_run(self) -> bool:
        return self.about.revision > 0

    @property
    def active(self) -> bool:
        return self.about.state in ("running", "paused")

    @property
    def size(self) -> int:
        """Bytes on disk."""
        return sum(path.stat().st_size for path in (self.run_path, self.checkpoint_path) if path.is_file())

    def load_run(self) -> "Run":
        """The result. The few that were used last stay in memory."""
        with self.naming_faults():
            return _load(self.run_path, self.revision)

    def load_fit(self) -> "Fit":
        """The fit in progress or, failing that, as it was last saved."""
        from raingate.workflows import Fit

        if fit := self.fit:
            return fit
        if not self.checkpoint_path.is_file():
            raise InputError("Only this run's result is stored, not its progress. Duplicate it to fit it again.")
        with self.naming_faults():
            return Fit.restore(self.checkpoint_path)

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Messages name the run as its visitor knows it, and no path on the server."""
        try:
            yield
        except InputError as error:
            message = str(error)
            for path in (self.run_path, self.checkpoint_path):
                message = message.replace(str(path), path.name).replace(path.name, f"“{self.about.name}”")
            raise InputError(message) from error

    def save_about(self) -> None:
        from raingate.writing import write_atomically

        with self._saving:
            write_atomically(self.folder / "about.json", json.dumps(asdict(self.about)).encode())
