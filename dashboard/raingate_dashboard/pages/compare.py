"""The Compare page: the ranking of runs, their combined predictions, and the one-click study."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from raingate.catchment import CatchmentSettings, study_settings
from raingate.errors import InputError
from raingate.prediction import Prediction
from raingate.workflows import Comparison, compare
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import unused_name
from raingate_dashboard.pages.units import band_view, unit_controls
from raingate_dashboard.summaries.comparison import HOW_TO_READ, headline, ranked_rows, ranking_table
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import Slot, choice, several, slot, tabs
from raingate_dashboard.ui.layout import beside, button, card, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import rebuilt
from raingate_dashboard.workspace import Workspace

MOST_RUNS = 24

_STUDY = (
    "Sixteen fits of the current catchment: AWBM with 1 to 4 stores, with constant or heteroscedastic errors that are "
    "independent or autocorrelated, as in Marshall, Sharma and Nott's comparison."
)


Found = tuple[dict[str, Job], Comparison, pd.DataFrame]


@lru_cache(maxsize=4)
def _compared(entries: tuple[tuple[str, Job, int], ...]) -> Found:
    """Each entry is a name, a job and its revision. Cross-validation is too slow to repeat on every visit."""
    jobs = {name: job for name, job, _ in entries}
    comparison = compare({name: job.load_run() for name, job in jobs.items()})
    return jobs, comparison, ranked_rows(comparison)


def _combined(place: Place, name: str, predict: Callable[[], Prediction], lead: str) -> Any:
    def draw(prediction: Prediction) -> Any:
        saves = table_downloads(name, lambda: place.shown.table(prediction))
        return card("", beside(text.note(lead), *unit_controls(place)), band_view(place, prediction), saves)

    return Deferred(predict, draw, "Combining the predictions…")


def _draw(workspace: Workspace, found: Found) -> Any:
    jobs, comparison, rows = found
    place = workspace.analysis.place(next(iter(comparison.runs.values())))
    ranked = {"Choose…": None} | {name: jobs[name] for name in rows["run"][: len(jobs)]}
    onward = Slot(lambda: None, lambda job: workspace.open(job, "predictions"), "Carry on with")
    ways = {"Stacking": (comparison.stacked, "The blend of runs that predicts best in cross-validation.")}
    if comparison.probabilities is not None:
        ways["Model averaging"] = (comparison.averaged, "Each run counts as much as its probability.")
    ranking = card(
        "Which model to believe",
        ranking_table(rows),
        Markup().join(map(text.note, comparison.notes())),
        row(choice(onward, ranked, sizing_mode=None, width=280), table_downloads("comparison", lambda: rows)),
        lead=HOW_TO_READ,
    )
    combined = {name: partial(_combined, place, name, *way) for name, way in ways.items()}
    return stack(headline(comparison), ranking, tabs(slot(workspace.analysis, "compare_tab"), combined))


def fits_finished(done: int, count: int) -> str:
    lead = "They carry on if you leave this page. Watch or stop them under My runs."
    return text.heading(f"Fits finished: {done} of {count}", lead) + text.progress(done / count or None)


def _offered(workspace: Workspace) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    for job in reversed(workspace.jobs):
        if job.has_run or job.active:
            jobs[unused_name(job.about.name, jobs)] = job
    return jobs


def _chosen(workspace: Workspace) -> dict[str, Job]:
    """Until the visitor chooses, the runs on the same data and periods as the open or the newest one."""
    offered = _offered(workspace)
    if (wanted := workspace.analysis.compared) is not None:
        return {name: job for name, job in offered.items() if job.id in wanted}
    anchor = workspace.job if workspace.job in offered.values() else next(reversed(offered.values()), None)
    alike = [(name, job) for name, job in offered.items() if anchor and job.about.basis == anchor.about.basis]
    return dict(alike[-MOST_RUNS:])


def _results(workspace: Workspace) -> Any:
    chosen = _chosen(workspace)
    if running := sum(job.about.state == "running" for job in chosen.values()):
        return fits_finished(len(chosen) - running, len(chosen))
    entries = tuple((name, job, job.revision) for name, job in chosen.items() if job.has_run)
    if len(entries) < 2:
        return text.notice("Fit at least two models to the same data and periods, and choose them here.")
    absent = "; ".join(name for name, job in chosen.items() if not job.has_run)
    wait = "Cross-validating the runs: a few seconds for each…"
    result = Deferred(partial(_compared, entries), partial(_draw, workspace), wait)
    return stack(text.notice(f"Left out, having no result: {absent}.", "warning") if absent else "", result)


def _start_study(workspace: Workspace) -> None:
    analysis = workspace.analysis

    def submit() -> None:
        record = analysis.record()
        own = analysis.settings(record)
        if not isinstance(own, CatchmentSettings):
            raise InputError("The study needs a catchment. Choose one on the Data page.")
        models = study_settings(
            test_from=own.test_from, warm_up=own.warm_up, seed=own.seed, snow=own.snow, budget=own.budget
        )
        workspace.queue.check_room(workspace.visitor, fits=len(models))
        jobs = [workspace.queue.submit(workspace.visitor, record, settings, name) for name, settings in models.items()]
        analysis.compared = [job.id for job in jobs]

    workspace.wait_for("Queueing the study…", submit, lambda _: None)


def view(workspace: Workspace) -> Any:
    def runs() -> Any:
        where = slot(workspace.analysis, "compared")._replace(label="Runs")
        ids = {name: job.id for name, job in _offered(workspace).items()}
        return several(where, ids, [job.id for job in _chosen(workspace).values()], MOST_RUNS) if ids else None

    def state() -> object:
        return [(job, job.revision, job.about.state == "running") for job in _chosen(workspace).values()]

    possible = workspace.analysis.has_data and not workspace.analysis.target
    study = button(
        "Run the study", partial(_start_study, workspace), icon="science", variant="outlined", disabled=not possible
    )
    lead = _STUDY + ("" if possible else " Load a catchment first.")
    return stack(
        text.title("Compare", "Runs on the same data, side by side and combined."),
        rebuilt(partial(_offered, workspace), runs),
        rebuilt(state, partial(_results, workspace)),
        card("", beside(text.heading("How many stores, and which errors?", lead), study)),
    )
