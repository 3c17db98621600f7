"""The Study page: many catchments × many models. Visitors choose from what the operator offers, or fit their own."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

import raingate
from raingate.catchment import RECOMMENDED_EXPERTS, CatchmentSettings
from raingate.data import MAX_BYTES
from raingate.errors import InputError
from raingate.experts import BUILT_IN
from raingate.workflows import DEMO_PREFIX, DEMOS
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.compare import fits_finished
from raingate_dashboard.pages.study import sources
from raingate_dashboard.pages.study.summary import summary_view
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import choice, several, slot
from raingate_dashboard.ui.layout import beside, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload
from raingate_dashboard.ui.views import live_text, rebuilt
from raingate_dashboard.workspace import Workspace

OWN = "My own runs"
_LEAD = "Each file is one catchment, and each expert is fitted to all of them. For hundreds, see Batches in the manual."


def _models() -> dict[str, CatchmentSettings]:
    """By title. The recommended expert comes with its recommended errors."""
    return {
        expert.title: CatchmentSettings(experts=() if (expert.name,) == RECOMMENDED_EXPERTS else (expert.name,))
        for expert in BUILT_IN
    }


def _open_copy(workspace: Workspace, content: Callable[[], bytes], name: str) -> None:
    """A visitor works on their own copy, and cannot harm the study. They get only one of each run."""
    analysis = workspace.analysis

    def copy() -> Job:
        digest = hashlib.sha256(stored := content()).hexdigest()
        job = workspace.queue.store.find(analysis.study_copies.get(digest, ""))
        job = job or workspace.queue.add_file(workspace.visitor, name, stored)
        analysis.study_copies = analysis.study_copies | {digest: job.id}
        return job

    workspace.wait_for("Copying the run to My runs…", copy, lambda job: workspace.open(job, "predictions"))


def _of_folder(workspace: Workspace, folder: Any) -> Any:
    def draw(table: pd.DataFrame) -> Any:
        def open_run(place: int) -> None:
            _open_copy(workspace, partial(sources.run_bytes, folder, table["run"][place]), table["run"][place])

        return summary_view(workspace.analysis, table, open_run)

    return Deferred(partial(sources.read_summary, folder), draw, "Gathering the scores…")


def _own_jobs(workspace: Workspace) -> list[Job]:
    return [job for job in reversed(workspace.jobs) if job.about.kind == "catchment"]


def _of_jobs(workspace: Workspace) -> Any:
    jobs = _own_jobs(workspace)
    running = sum(job.about.state == "running" for job in jobs)

    def draw(table: pd.DataFrame) -> Any:
        return summary_view(workspace.analysis, table, lambda place: workspace.open(jobs[place], "predictions"))

    summary = Deferred(partial(sources.own_summary, jobs), draw, "Gathering the scores…") if len(jobs) > running else ""
    return stack(fits_finished(len(jobs) - running, len(jobs)) if running else "", summary)


def _start(workspace: Workspace) -> None:
    analysis = workspace.analysis
    chosen = list(_models())[:2] if analysis.study_experts is None else analysis.study_experts
    models = {title: settings for title, settings in _models().items() if title in chosen}

    def submit() -> None:
        data: dict[str, Any] = {name: DEMO_PREFIX + name for name in analysis.study_demos}
        data |= {file.name: file for file in analysis.saved.uploads(analysis.study_files)}
        if not (data and models):
            raise InputError("Choose a demo or upload files, and choose at least one expert.")
        workspace.queue.check_room(workspace.visitor, fits=len(data) * len(models))
        refused = []
        for name, source in data.items():
            try:
                record = raingate.read(source)
                for title, settings in models.items():
                    workspace.queue.submit(workspace.visitor, record, settings, f"{record.name}, {title}")
            except InputError as error:
                refused.append(f"{name} was left out. {error}")
        analysis.param.update(study=OWN, study_demos=[], study_files=[])
        if refused:
            raise InputError(" ".join(refused))

    workspace.wait_for("Queueing the study…", submit, lambda _: None)


def view(workspace: Workspace) -> Any:
    analysis = workspace.analysis
    folders = {f"Folder: {name}": path for name, path in sources.folders().items()}
    studies = [*folders, OWN]

    def folder() -> Any:
        return folders.get(analysis.study if analysis.study in studies else studies[0])

    def state() -> object:
        return folder() or [(job, job.revision, job.about.state) for job in _own_jobs(workspace)]

    which = choice(
        slot(analysis, "study")._replace(label="Study"), {name: name for name in studies}, sizing_mode=None, width=260
    )
    rivers = {demo.title: name for name, demo in DEMOS.items() if not demo.options.get("target")}
    choices = grid(
        several(slot(analysis, "study_demos")._replace(label="Demo catchments"), rivers),
        several(
            slot(analysis, "study_experts")._replace(label="Experts to try"),
            {title: title for title in _models()},
            list(_models())[:2],
        ),
        least=280,
    )
    upload = Upload(
        "Upload catchments", partial(workspace.keep_files, done=partial(setattr, analysis, "study_files")), MAX_BYTES
    )
    uploaded = live_text(lambda: text.note(", ".join(name for name, _ in analysis.study_files)), sizing_mode=None)
    start = row(button("Fit them all", partial(_start, workspace), icon="play_arrow"), upload, uploaded)
    return stack(
        beside(
            text.title("Study", "Many catchments and many models, judged on days that the fits never saw."),
            *[which] * bool(folders),
        ),
        rebuilt(state, lambda: _of_folder(workspace, folder()) if folder() else _of_jobs(workspace)),
        card("Fit more catchments", choices, start, lead=_LEAD),
    )
