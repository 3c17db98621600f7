"""The Run page's frame: where the fit stands, and its controls. Each kind draws its own live plots."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
from markupsafe import Markup

from raingate.errors import InputError
from raingate.runs import Run, Snapshot
from raingate.workflows import Fit, Trust, trust
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.labels import with_labels
from raingate_dashboard.pages import section
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred, in_background
from raingate_dashboard.ui.layout import Text, button, row, stack
from raingate_dashboard.ui.views import ticking
from raingate_dashboard.workspace import Workspace

_REUSED = "An identical fit had been computed already, so this is its result. Change the seed to watch a new one."


class RunPage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace, job: Job) -> None:
        super().__init__()
        self._workspace, self._job, queue = workspace, job, workspace.queue
        self._live: Any = None
        self._snapshot: Snapshot | None = None
        self._updated_at = 0.0
        self._read_at: object = self._stage()
        self._title = Text(styles={"flex": "1 1 260px"})
        self._status = Text(styles={"min-height": "46px"})
        self._pause = self._control("Pause", "pause", queue.pause)
        self._proceed = self._control("Resume", "play_arrow", queue.proceed)
        self._stop = self._control("Stop", "stop", queue.stop)
        self._onward = button("See the predictions", partial(workspace.go, "predictions"), end_icon="arrow_forward")
        self._plots: Deferred[Fit] = Deferred(None, self._draw, "Loading the fit…")
        self._awaits_plots = job.checkpoint_path.is_file()
        self._controls_for: object = None
        self._checked: Run | None = None
        self._trust: Trust | None = None

    def _control(self, label: str, icon: str, action: Callable[[Job], None]) -> Any:
        def act() -> None:
            try:
                action(self._job)
            except InputError as error:
                self._complain(str(error))
            self._describe()

        return button(label, act, icon=icon, variant="outlined")

    def _stage(self) -> object:
        return self._job.about.state, self._job.revision

    def _draw(self, fit: Fit) -> Any:
        self._live = section(fit.settings.kind, "run").Live(fit.record, fit.settings)
        self._catch_up(fit)
        return self._live

    def _catch_up(self, fit: Fit) -> None:
        self._update(fit.snapshot())

    def _complain(self, problem: str) -> None:
        self._workspace.problem = problem

    def _update(self, snapshot: Snapshot) -> None:
        if snapshot is not self._snapshot:
            self._snapshot, self._updated_at = snapshot, time.monotonic()
            self._live.update(snapshot)

    def tick(self) -> None:
        if self._awaits_plots and (self._job.seconds or not self._workspace.queue.position(self._job)):
            self._awaits_plots = False  # a class that starts together gets its plots in turn
            self._plots.run(self._job.load_fit)
        if self._live is not None:
            if snapshot := self._workspace.queue.leader(self._job).snapshot:
                self._update(snapshot)
            elif self._read_at != self._stage():  # the fit has come to rest, and has left memory
                self._read_at = self._stage()
                in_background(self._job.load_fit, self._catch_up, self._complain)
            if tick := getattr(self._live, "tick", None):
                tick()
        self._describe()

    def _describe(self) -> None:
        job, about, run = self._job, self._job.about, self._workspace.run
        own = about.owner == self._workspace.visitor
        self._title.show(text.title(about.name, about.model or "The fit carries on if you close this tab."))
        self._status.show(self._standing())
        if self._controls_for == (now := (about.state, run, self._live)):
            return
        self._controls_for = now
        self._pause.visible = own and about.state == "running"
        self._stop.visible = own and job.active
        self._proceed.param.update(
            visible=own and about.state != "running" and self._live is not None,
            label={"finished": "Run for longer", "failed": "Try again"}.get(about.state, "Resume"),
        )
        self._onward.disabled = run is None or job.active

    def _check(self, run: Run) -> None:
        """Start the run's checks, which score its predictions and so take a moment."""

        def keep(found: Trust) -> None:
            if run is self._checked:
                self._trust = found

        self._checked = run
        self._trust = None
        in_background(partial(trust, run), keep, self._complain)

    def _verdict(self, run: Run, aside: str) -> str:
        """Convergence alone does not make a fit good, so the notice takes its colour from all the checks."""
        if run is not self._checked:
            self._check(run)
        sampling = text.paragraph(run.verdict) + text.note(aside)
        if self._trust is None:
            return text.notice(text.paragraph("Checking the predictions…") + sampling)
        checks = Markup("<p><b>{}</b> {}</p>").format(self._trust.headline, " ".join(self._trust.reasons))
        return text.notice(checks + sampling, "success" if self._trust.level == "success" else "warning")

    def _standing(self) -> str:
        job, about, run, snapshot = self._job, self._job.about, self._workspace.run, self._snapshot
        if about.state == "failed":
            return text.notice(with_labels(about.problem), "error")
        if not job.active and not job.has_run:
            return text.notice("Stopped before there was a result to keep. You can resume it.", "warning")
        if not job.active and run:
            aside = _REUSED if about.reused else f"The fit took {text.number(run.seconds, 2)} s."
            return self._verdict(run, aside)
        if about.request == "stop":
            return text.heading("Stopping", "The fit ends after its current step.") + text.progress()
        if about.state == "running" and (place := self._workspace.queue.position(job)):
            lead = "Fits take turns on this server, short ones first. Stop takes yours out of the queue."
            return text.heading(f"Number {place} in the queue", lead) + text.progress()
        if not job.active or snapshot is None:
            return text.note("Loading…") + text.progress()
        if about.state == "paused":
            return text.heading("Paused", snapshot.message) + text.progress(snapshot.progress)
        elapsed = "" if snapshot.progress else f" ({time.monotonic() - self._updated_at:.0f} s)"
        return text.heading(snapshot.phase + elapsed, snapshot.message) + text.progress(snapshot.progress or None)

    def __panel__(self) -> Any:
        top = row(self._title, self._pause, self._proceed, self._stop, self._onward)
        return ticking(stack(top, self._status, self._plots), self.tick)


def view(workspace: Workspace) -> RunPage:
    assert workspace.job is not None
    return RunPage(workspace, workspace.job)
