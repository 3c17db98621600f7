"""The Study page: many catchments × many models. Visitors choose from what the operator offers, or fit their own."""

from functools import partial
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

import raingate
from raingate.catchment import RECOMMENDED_EXPERTS, CatchmentSettings
from raingate.data import MAX_BYTES, sources as files
from raingate.errors import InputError
from raingate.experts import BUILT_IN
from raingate.workflows import DEMO_PREFIX, DEMOS, failure
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.study import sources
from raingate_dashboard.pages.study.summary import Summary
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload
from raingate_dashboard.workspace import Workspace

OWN = "My own runs"
_FIELD = {"visual_size": "small", "sizing_mode": "stretch_width", "margin": (4, 0, 0, 0)}
_LEAD = (
    "Each file is one catchment, and each expert is fitted to all of them. For hundreds, use the command raingate "
    "batch, and show its folder here with raingate serve --study."
)


def _models() -> dict[str, CatchmentSettings]:
    """By title. The recommended expert comes with its recommended errors."""
    return {
        expert.title: CatchmentSettings(experts=() if (expert.name,) == RECOMMENDED_EXPERTS else (expert.name,))
        for expert in BUILT_IN
    }


class StudyPage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._folders = workspace, {f"Folder: {n}": path for n, path in sources.folders().items()}
        self._uploads: dict[str, bytes] = {}
        self._refused: list[dict[str, Any]] = []
        self._copies: dict[tuple[str, str], Job] = {}
        self._shown: object = None
        self._source = pmui.Select(label="Study", options=[*self._folders, OWN], size="small", width=260)
        self._source.visible = bool(self._folders)
        self._status, self._uploaded = Text(), Text(sizing_mode=None)
        self._summary: Deferred[Any] = Deferred(None, lambda found: Summary(*found), "Gathering the scores…")
        self._holder = stack(self._summary)
        self._rivers = {demo.title: name for name, demo in DEMOS.items() if not demo.options.get("target")}
        self._demos = pmui.MultiChoice(label="Demo catchments", options=list(self._rivers), **_FIELD)
        self._models = pmui.MultiChoice(
            label="Experts to try", options=list(_models()), value=list(_models())[:2], **_FIELD
        )
        self.tick()

    def tick(self) -> None:
        name = self._source.value
        jobs = [] if name in self._folders else self._workspace.jobs[::-1]
        jobs = [job for job in jobs if job.about.kind == "catchment"]
        running = sum(job.about.state == "running" for job in jobs)
        self._holder.visible = bool(name in self._folders or len(jobs) > running or self._refused)
        lead = "They carry on if you leave this page. Watch or stop them under My runs."
        waiting = text.heading(f"{len(jobs) - running} of {len(jobs)} fits have finished", lead)
        self._status.show(waiting + text.progress(1 - running / len(jobs) or None) if running else "")
        state = name, [(job, job.revision, job.about.state) for job in jobs], len(self._refused)
        if state != self._shown and self._holder.visible:
            self._shown = state
            work = partial(self._of_folder, name) if name in self._folders else partial(self._of_jobs, jobs)
            self._summary.run(work)

    def _of_jobs(self, jobs: list[Job]) -> tuple[pd.DataFrame, Any]:
        return sources.own_summary(jobs, self._refused), lambda place: self._workspace.open(jobs[place], "predictions")

    def _of_folder(self, name: str) -> tuple[pd.DataFrame, Any]:
        workspace, folder = self._workspace, self._folders[name]
        table = sources.read_summary(folder)

        def copy(run: str) -> Job:
            """A visitor works on their own copy, and cannot harm the study."""
            if not (job := self._copies.get((name, run))) or job.deleted:
                job = workspace.queue.add_file(workspace.visitor, run, sources.run_bytes(folder, run))
                self._copies[name, run] = job
            return job

        def open_run(place: int) -> None:
            work = partial(copy, table["run"][place])
            workspace.wait_for("Copying the run to My runs…", work, lambda job: workspace.open(job, "predictions"))

        return table, open_run

    def _take(self, uploads: dict[str, bytes]) -> None:
        self._uploads = uploads
        self._uploaded.show(text.note(", ".join(uploads)))

    def _start(self) -> None:
        workspace, models = self._workspace, {title: _models()[title] for title in self._models.value}
        data: dict[str, Any] = {title: DEMO_PREFIX + self._rivers[title] for title in self._demos.value}
        data |= {name: files.Upload(name, content) for name, content in self._uploads.items()}

        def submit() -> list[dict[str, Any]]:
            if not (data and models):
                raise InputError("Choose a demo or upload files, and choose at least one expert.")
            workspace.queue.check_room(workspace.visitor, fits=len(data) * len(models))
            refused = []
            for name, source in data.items():
                record = None
                for title, settings in models.items():
                    try:
                        record = record or raingate.read(source)
                        workspace.queue.submit(workspace.visitor, record, settings, f"{record.name}, {title}")
                    except InputError as error:
                        refused.append({"catchment": name, "model": title} | failure(error).row)
            return refused

        def show(refused: list[dict[str, Any]]) -> None:
            self._refused, self._shown, self._source.value, self._demos.value = refused, None, OWN, []
            self._take({})

        workspace.wait_for("Queueing the study…", submit, show)

    def __panel__(self) -> Any:
        lead = "Many catchments and many models, judged on days that the fits never saw."
        upload = Upload(self._take, MAX_BYTES, label="Upload catchments", multiple=True, variant="outlined")
        start = row(button("Fit them all", self._start, icon="play_arrow"), upload, self._uploaded)
        return stack(
            row(Text(text.title("Study", lead), styles={"flex": "1 1 320px"}), self._source),
            self._status,
            self._holder,
            card("Fit more catchments", grid(self._demos, self._models, least=280), start, lead=_LEAD),
        )


def view(workspace: Workspace) -> StudyPage:
    return StudyPage(workspace)
