"""My runs: open, rename, duplicate, download, upload and delete."""

from datetime import datetime
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import MAX_NAME
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload, download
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


class RunsPage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._chosen = workspace.job
        self._described: object = None
        self._list = pmui.MenuList(sizing_mode="stretch_width", margin=0)
        self._list.on_click(self._choose)
        self._empty = Text()
        self._details = stack()
        self.tick()

    def _choose(self, item: dict[str, Any]) -> None:
        self._chosen = self._workspace.jobs[item["row"]]
        self.tick()

    def tick(self) -> None:
        jobs = self._workspace.jobs
        if self._chosen not in jobs:
            self._chosen = jobs[0] if jobs else None
        items = []
        for position, job in enumerate(jobs):
            state, icon = standing(self._workspace, job)
            facts = (state, job.about.model, f"{datetime.fromtimestamp(job.about.created):%d %b %Y, %H:%M}")
            secondary = " · ".join(filter(None, facts))
            items.append({"label": job.about.name, "secondary": secondary, "icon": icon, "row": position})
        chosen = self._chosen
        if items != self._list.items:
            self._list.items = items
        self._empty.show("" if jobs else "You have no runs yet. Every fit that you start is kept here.")
        described = chosen and (chosen, jobs.index(chosen), chosen.about.name, chosen.active, chosen.has_run)
        if described != self._described:
            self._described = described
            self._list.active = jobs.index(chosen) if chosen else None
            self._details.objects = [self._actions(chosen)] if chosen else []

    def _actions(self, job: Job) -> Any:
        workspace, queue = self._workspace, self._workspace.queue

        def do(message: str, work: Any) -> None:
            workspace.wait_for(message, work, lambda _: self.tick())

        name = pmui.TextInput(label="Name", value=job.about.name, max_length=MAX_NAME, size="small", margin=0)
        name.sizing_mode = "stretch_width"
        name.param.watch(lambda event: do("Renaming…", partial(queue.rename, job, event.new)), "value")
        first_page = "predictions" if job.has_run and not job.active else "run"
        actions = [
            button("Open", partial(workspace.open, job, first_page), icon="open_in_new"),
            button("Duplicate with changes", partial(workspace.open, job, "model"), icon="edit", variant="outlined"),
        ]
        if job.has_run:
            actions.append(download("Download", job.about.name, ".nc", job.run_path.read_bytes, size="medium"))
        if job.active:
            actions.append(button("Stop", partial(queue.stop, job), icon="stop", variant="outlined"))
        confirm = row(
            "This cannot be undone.",
            button("Delete for good", lambda: do("Deleting…", partial(queue.delete, job)), color="error"),
            button("Keep it", lambda: confirm.param.update(visible=False), variant="text"),
            visible=False,
        )
        ask = button("Delete", lambda: confirm.param.update(visible=True), icon="delete", variant="text", color="error")
        lead = "Its file holds the data, settings and result: enough for anyone to repeat the analysis."
        return card("This run", name, row(*actions, ask), confirm, lead=lead)

    def _upload(self, files: dict[str, bytes]) -> None:
        workspace = self._workspace

        def add() -> list[Job]:
            return [workspace.queue.add_file(workspace.visitor, *file) for file in files.items()]

        def show(jobs: list[Job]) -> None:
            self._chosen = jobs[0]
            self.tick()

        workspace.wait_for("Reading the run file…", add, show)

    def __panel__(self) -> Any:
        lead = "Kept on this server, and listed only in this browser. Download a run to take it elsewhere."
        title = Text(text.title("My runs", lead), styles={"flex": "1 1 320px"})
        upload = Upload(self._upload, MAX_UPLOAD_BYTES, label="Upload a run file", multiple=True, variant="outlined")
        return stack(row(title, upload), grid(card("", self._empty, self._list), self._details))


def view(workspace: Workspace) -> RunsPage:
    return RunsPage(workspace)
