"""One fit of a batch. It travels with its data and returns with its run file, so workers need share no disk."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from raingate import __version__
from raingate.data.quality import checks
from raingate.data.record import Record
from raingate.data.sources import Upload
from raingate.errors import InputError
from raingate.experts.expert import Expert
from raingate.experts.table import register
from raingate.numerics.threads import limit_threads
from raingate.runs.run import Run
from raingate.runs.settings import Settings
from raingate.workflows.fitting import fit
from raingate.workflows.reading import read
from raingate.workflows.verdict import trust

OK = "ok"
FAILED = "failed"
WAITING = "waiting"
SCORES = ("crps", "nlpd", "coverage50", "coverage90", "nse", "kge", "volume_bias", "n")
FIGURES = ("rhat_max", "ess_min", "log_evidence")


@dataclass(frozen=True)
class Task:
    data: list[Upload] | str  # a file's content, unpacked, or a demo's name
    reading: dict[str, Any]
    settings: Settings
    experts: tuple[Expert, ...] = ()  # the user's own, which a worker has not met
    version: str = __version__


class Result(NamedTuple):
    row: dict[str, Any]  # of the summary
    content: bytes = b""  # of the run file


def failure(problem: object) -> Result:
    return Result({"status": FAILED, "problem": str(problem)})


def summary_row(run: Run) -> dict[str, Any]:
    """A run's part of its row in the summary. Scores are of the held-out period."""
    figures = run.figures()
    scores = run.test_scores or {}
    row = {"status": OK, "title": run.title, "converged": bool(run.converged), "test_from": run.settings.test_from}
    row |= {name: scores.get(name) for name in SCORES} | {name: figures.get(name) for name in FIGURES}
    return row | {"seconds": run.seconds, "warnings": _warnings(run.record)}


def _trust(run: Run) -> dict[str, str]:
    verdict = trust(run)
    return {"trust": verdict.level, "cautions": "" if verdict.level == "success" else " ".join(verdict.reasons)}


def _warnings(record: Record) -> str:
    return " ".join(map(str, checks(record)))


def perform(task: Task, threads: int = 1) -> Result:
    """Whatever goes wrong becomes a row."""
    if task.version != __version__:
        return failure(f"A worker has Raingate {__version__}, and the batch was started with {task.version}.")
    try:
        for expert in task.experts:
            register(expert)
        with limit_threads(threads):
            record = read(task.data, **task.settings.reading | task.reading)
            run = fit(record, task.settings)
            return Result(summary_row(run) | _trust(run), run.to_bytes())
    except InputError as error:
        return failure(error)
    except Exception as error:
        return failure(f"A fault in Raingate itself: {error!r}")
