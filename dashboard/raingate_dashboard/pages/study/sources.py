"""What the Study page can show: the folders that the operator named, and the visitor's own runs."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from raingate.errors import InputError
from raingate.workflows import COLUMNS, SUMMARY, WAITING, failure, summary_row
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import unused_name

_TEXT = ("file", "catchment", "model", "status", "run", "problem", "warnings")


def folders() -> dict[str, Path]:
    """By name. Only RAINGATE_STUDIES can name a path."""
    found: dict[str, Path] = {}
    for given in filter(None, os.environ.get("RAINGATE_STUDIES", "").split(os.pathsep)):
        found[unused_name(Path(given).resolve().name, found)] = Path(given)
    return found


def read_summary(folder: Path) -> pd.DataFrame:
    """Without the files' paths, which are no business of visitors."""
    try:
        table = pd.read_csv(folder / SUMMARY, converters=dict.fromkeys(_TEXT, str))[COLUMNS]
    except (OSError, ValueError, KeyError):
        raise InputError(f"This folder has no {SUMMARY} from raingate batch yet.") from None
    unreadable = table["problem"].str.startswith("Cannot read")
    return table.assign(file=table["catchment"], problem=table["problem"].mask(unreadable, "The file cannot be read."))


def run_bytes(folder: Path, name: str) -> bytes:
    try:
        return (folder / Path(name).name).read_bytes()
    except OSError:
        raise InputError("This run's file is no longer in the study's folder.") from None


@lru_cache(maxsize=4096)
def _row(job: Job, revision: int) -> dict[str, Any]:
    run = job.load_run()
    return summary_row(run) | {"catchment": run.record.name or job.about.name, "model": run.title}


def own_summary(jobs: Sequence[Job]) -> pd.DataFrame:
    """A row for each job, in order. Runs share a catchment if they share their data."""
    rows, catchments = [], dict[str, str]()
    models: dict[str, set[str]] = {}
    for job in jobs:
        about = job.about
        row = {"catchment": about.name, "model": about.model, "status": WAITING}
        try:
            if job.has_run:
                row = dict(_row(job, job.revision))
                name = catchments.setdefault(about.basis, unused_name(row["catchment"], catchments.values()))
                row |= {"catchment": name, "model": unused_name(row["model"], models.setdefault(name, set()))}
                models[name].add(row["model"])
            elif not job.active:
                row |= failure(about.problem or "It was stopped before it had a result.").row
        except InputError as error:
            row |= failure(error).row
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)
