"""The Compare page: the ranking of runs, their combined predictions, and the one-click study."""

from functools import partial
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from raingate.catchment import study_settings
from raingate.prediction import labelled
from raingate.workflows import Comparison, compare
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import unused_name
from raingate_dashboard.plots.bands import Bands
from raingate_dashboard.summaries.comparison import HOW_TO_READ, headline, ranked_rows, ranking_table
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.band_view import BandView
from raingate_dashboard.ui.layout import Text, button, card, row, stack, tabs
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.workspace import Workspace

MOST_RUNS = 24

_STUDY = (
    "Sixteen fits of the current catchment: AWBM with 1 to 4 stores, with constant or heteroscedastic errors that are "
    "independent or autocorrelated, as in Marshall, Sharma and Nott's comparison."
)


Found = tuple[dict[str, Job], Comparison, pd.DataFrame]


def _work(jobs: dict[str, Job]) -> Found:
    comparison = compare({name: job.load_run() for name, job in jobs.items()})
    return jobs, comparison, ranked_rows(comparison)


def _combined(name: str, predict: Any, lead: str) -> Any:
    def draw(bands: Bands) -> Any:
        saves = table_downloads(name, lambda: labelled(bands.prediction.to_frame(), bands.prediction))
        return card("", text.note(lead), BandView(bands), saves)

    return Deferred(lambda: Bands.opening(predict()), draw, "Combining the predictions…")


def _draw(workspace: Workspace, found: Found) -> Any:
    jobs, comparison, rows = found
    workspace.compared, ranked = list(jobs.values()), list(rows["run"][: len(jobs)])
    chosen = pmui.Select(label="Carry on with", options=ranked, value=ranked[0], size="small", width=280)
    onward = button("Open", lambda: workspace.open(jobs[chosen.value], "predictions"), end_icon="arrow_forward")
    ways = {"Stacking": (comparison.stacked, "The blend of runs that predicts best in cross-validation.")}
    if comparison.probabilities is not None:
        ways["Model averaging"] = (comparison.averaged, "Each run counts as much as its probability.")
    notes = Markup().join(map(text.note, comparison.notes()))
    ranking = card(
        "Which model to believe",
        ranking_table(rows),
        notes,
        row(chosen, onward, table_downloads("comparison", lambda: rows)),
        lead=HOW_TO_READ,
    )
    predictions = tabs({name: partial(_combined, name, *way) for name, way in ways.items()})
    return stack(headline(comparison), ranking, predictions)


class ComparePage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._compared: object = None
        self._status = Text()
        self._result = Deferred(None, partial(_draw, workspace), "Cross-validating the runs: a few seconds for each…")
        self._holder = stack(self._result)
        self._choice = pmui.MultiChoice(
            label="Runs", max_items=MOST_RUNS, visual_size="small", sizing_mode="stretch_width", margin=0
        )
        usable = [job for job in workspace.jobs if job.has_run or job.active]
        anchor = workspace.job if workspace.job in usable else next(iter(usable), None)
        self._offer([job for job in usable if anchor and job.about.basis == anchor.about.basis])

    def _offer(self, chosen: list[Job]) -> None:
        self._jobs: dict[str, Job] = {}
        for job in reversed(self._workspace.jobs):
            if job.has_run or job.active:
                self._jobs[unused_name(job.about.name, self._jobs)] = job
        names = [name for name, job in self._jobs.items() if job in chosen][-MOST_RUNS:]
        self._choice.param.update(options=list(self._jobs), value=names, visible=bool(self._jobs))
        self.tick()

    def tick(self) -> None:
        chosen = {name: self._jobs[name] for name in self._choice.value[:MOST_RUNS]}
        running = sum(job.about.state == "running" for job in chosen.values())
        ready = {name: job for name, job in chosen.items() if job.has_run and not job.deleted}
        self._holder.visible = not running and len(ready) > 1
        if running:
            done = len(chosen) - running
            lead = "They carry on if you leave this page. Watch or stop them under My runs."
            self._status.show(
                text.heading(f"{done} of {len(chosen)} fits have finished", lead),
                text.progress(done / len(chosen) or None),
            )
        elif len(ready) < 2:
            self._status.show(
                text.notice("Fit at least two models to the same data and periods, and choose them here.")
            )
        else:
            absent = [name for name in chosen if name not in ready]
            self._status.show(
                text.notice(f"Left out, having no result: {'; '.join(absent)}.", "warning") if absent else ""
            )
            if (state := [(job, job.revision) for job in ready.values()]) != self._compared:
                self._compared = state
                self._result.run(partial(_work, ready))

    def _start_study(self) -> None:
        workspace, record, options = self._workspace, self._workspace.record, self._workspace.options
        assert record is not None

        def submit() -> list[Job]:
            models = study_settings(**options)
            workspace.queue.check_room(workspace.visitor, fits=len(models))
            return [
                workspace.queue.submit(workspace.visitor, record, settings, name) for name, settings in models.items()
            ]

        workspace.wait_for("Queueing the study…", submit, self._offer)

    def __panel__(self) -> Any:
        record = self._workspace.record
        possible = record is not None and record.values("flow") is not None and self._workspace.kind == "catchment"
        study = button("Run the study", self._start_study, icon="science", variant="outlined", disabled=not possible)
        lead = _STUDY + ("" if possible else " Load a catchment first.")
        about = Text(text.heading("How many stores, and which errors?", lead), styles={"flex": "1 1 320px"})
        title = text.title("Compare", "Runs on the same data, side by side and combined.")
        return stack(title, self._choice, self._status, self._holder, card("", row(about, study)))


def view(workspace: Workspace) -> ComparePage:
    return ComparePage(workspace)
