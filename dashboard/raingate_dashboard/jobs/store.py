"""The data folder: a subfolder for each run, named by an id that cannot be guessed."""

import json
import logging
import os
import secrets
import shutil
import time
from collections.abc import Callable, Container
from itertools import count
from pathlib import Path
from typing import Any

import platformdirs

from raingate.errors import InputError
from raingate_dashboard.jobs.job import About, Job

MAX_NAME = 120


def home() -> Path:
    return Path(os.environ.get("RAINGATE_HOME") or platformdirs.user_data_dir("raingate"))


def unused_name(name: str, taken: Container[str]) -> str:
    """The name or, if it is taken, the first free one of "name (2)", "name (3)" and so on."""
    numbered = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


class Store:
    """Visitors' text is looked up in memory and never becomes part of a path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "runs"
        self._jobs: dict[str, Job] = {}
        for path in self.folder.glob("*/about.json"):
            try:
                self._jobs[path.parent.name] = Job(path.parent, About(**json.loads(path.read_bytes())))
            except (OSError, ValueError, TypeError):
                logging.getLogger("raingate").warning("Skipped %s, which is damaged. Its run.nc may be whole.", path)

    def all(self) -> list[Job]:
        """Newest first."""
        return sorted(self._jobs.copy().values(), key=lambda job: -job.about.created)

    def owned_by(self, visitor: str) -> list[Job]:
        return [job for job in self.all() if job.about.owner == visitor]

    def find(self, run_id: str) -> Job | None:
        return self._jobs.get(run_id)

    def find_shared(self, token: str) -> Job | None:
        """The run that a read-only link opens."""
        return next(
            (job for job in self.all() if secrets.compare_digest(job.about.token.encode(), token.encode())), None
        )

    def create(self, fill: Callable[[Job], None], **about: Any) -> Job:
        """Add a run whose files ``fill`` writes. If that fails, nothing is left behind."""
        details = About(token=secrets.token_hex(16), created=time.time(), **about)
        job = Job(self.folder / secrets.token_hex(16), details)
        try:
            job.folder.mkdir(mode=0o700, parents=True)
            fill(job)
            taken = {other.about.name for other in self.owned_by(details.owner)}
            details.name = unused_name(details.name[:MAX_NAME], taken)
            job.save_about()
        except Exception as error:
            shutil.rmtree(job.folder, ignore_errors=True)
            if isinstance(error, OSError):
                raise InputError(f"Could not write to the data folder: {error.strerror}.") from error
            raise
        self._jobs[job.id] = job
        return job

    def rename(self, job: Job, name: str) -> None:
        if name := name.strip()[:MAX_NAME]:
            job.about.name = name
            job.save_about()

    def withdraw_links(self, job: Job) -> None:
        job.about.token = secrets.token_hex(16)
        job.save_about()

    def delete(self, job: Job) -> None:
        job.deleted = True
        self._jobs.pop(job.id, None)
        (job.folder / "about.json").unlink(missing_ok=True)
        shutil.rmtree(job.folder, ignore_errors=True)
