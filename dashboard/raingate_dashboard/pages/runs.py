"""My runs: open, rename, duplicate, download, upload and delete."""

from datetime import datetime
from functools import partial
from typing import Any

import panel_material_ui as pmui

from raingate.errors import InputError
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import Slot, box
from raingate_dashboard.ui.layout import beside, button, card, grid, refresh_soon, row, stack
from raingate_dashboard.ui.transfer import Upload, download
from raingate_dashboard.ui.views import live_text, on_change, rebuilt
from raingate_dashboard.workspace import Workspace

MAX_UPLOAD_BYTES = 200_000_000


def standing(workspace: Workspace, job: Job) -> tuple[str, str]:
    """A run's state in a word or two, and its icon."""
    about = job.about
    if about.state == "running":
        place = workspace.queue.position(job)
        return (f"Number {place} in the queue", "hourglass_empty") if place else ("Running", "play_circle")
    if about.state == "finished":
        return ("Converged", "check_circle") if about.converged else ("Not converged", "warning")
    return about.state.title(), {"paused": "pause_circle", "stopped": "stop_circle", "failed": "error"}[about.state]


def _chosen(workspace: Workspace) -> Job | None:
    jobs = workspace.jobs
    wanted = workspace.analysis.listed_run or workspace.analysis.run
    return next((job for job in jobs if job.id == wanted), jobs[0] if jobs else None)


def _listing(workspace: Workspace) -> Any:
    def items() -> list[dict[str, Any]]:
        listed = []
        for job in workspace.jobs:
            state, icon = standing(workspace, job)
            facts = (state, job.about.model, f"{datetime.fromtimestamp(job.about.created):%d %b %Y, %H:%M}")
            listed.append(
                {"label": job.about.name, "secondary": " · ".join(filter(None, facts)), "icon": icon, "run": job.id}
            )
        return listed

    def choose(item: dict[str, Any]) -> None:
        workspace.analysis.listed_run = item["run"]
        refresh_soon()

    def follow() -> None:
        job = _chosen(workspace)
        menu.param.update(items=items(), active=workspace.jobs.index(job) if job else None)

    menu = pmui.MenuList(sizing_mode="stretch_width", margin=0)
    menu.on_click(choose)
    empty = live_text(lambda: "" if workspace.jobs else "You have no runs yet. Every fit that you start is kept here.")
    return card("", empty, on_change(menu, lambda: (items(), _chosen(workspace)), follow))


def _actions(workspace: Workspace) -> Any:
    if not (job := _chosen(workspace)):
        return None
    queue = workspace.queue
    typed = [job.about.name]  # an empty box leaves the name as it was

    def rename(name: str) -> None:
        typed[0] = name
        queue.rename(job, name)

    def open_run() -> None:
        workspace.open(job, "predictions" if job.has_run and not job.active else "run")

    def buttons_now() -> Any:
        actions = [
            button("Open", open_run, icon="open_in_new"),
            button("Duplicate with changes", partial(workspace.duplicate, job), icon="edit", variant="outlined"),
        ]
        if job.has_run:
            actions.append(download("Download", lambda: job.about.name, ".nc", job.run_path.read_bytes, size="medium"))
        if job.active:
            actions.append(button("Stop", partial(queue.stop, job), icon="stop", variant="outlined"))
        ask = button("Delete", lambda: confirm.param.update(visible=True), icon="delete", variant="text", color="error")
        return row(*actions, ask)

    delete = partial(workspace.wait_for, "Deleting…", partial(queue.delete, job), lambda _: None)
    confirm = row(
        "This cannot be undone.",
        button("Delete for good", delete, color="error"),
        button("Keep it", lambda: confirm.param.update(visible=False), variant="text"),
        visible=False,
    )
    lead = "Its file holds the data, settings and result: enough for anyone to repeat the analysis."
    name = box(Slot(lambda: typed[0], rename, "Name"))
    return card("This run", name, rebuilt(lambda: (job.active, job.has_run), buttons_now), confirm, lead=lead)


def _upload(workspace: Workspace, files: dict[str, bytes]) -> None:
    def add() -> None:
        faults = []
        for name, content in files.items():
            try:
                workspace.analysis.listed_run = workspace.queue.add_file(workspace.visitor, name, content).id
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError(" ".join(faults))

    workspace.wait_for("Reading the run files…", add, lambda _: None)


def view(workspace: Workspace) -> Any:
    lead = "Kept on this server, and listed only in this browser. Download a run to take it elsewhere."
    upload = Upload("Upload run files", partial(_upload, workspace), MAX_UPLOAD_BYTES)
    details = rebuilt(partial(_chosen, workspace), partial(_actions, workspace))
    return stack(beside(text.title("My runs", lead), upload), grid(_listing(workspace), details))
