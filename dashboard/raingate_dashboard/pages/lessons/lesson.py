"""What lessons share: controls that a link restores, short records, and fits that wait their turn in the queue."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple

import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from raingate.data import Record
from raingate.errors import InputError
from raingate.runs import Run, Settings
from raingate.workflows import Fit, demo
from raingate_dashboard.jobs import digests
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.runs import standing
from raingate_dashboard.ui import link, text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, button, card, row, stack, viewable
from raingate_dashboard.workspace import Workspace

Values = dict[str, Any]
MAX_SEED = 10**9
# A whole class asks at once. In single file it neither fills the pages' pool nor crowds the event loop off the GIL.
_SINGLE_FILE = ThreadPoolExecutor(1, thread_name_prefix="raingate-lesson")


@cache
def first_years(name: str, years: int) -> Record:
    """The start of a demo, so that a whole class can fit it at once."""
    record = demo(name)
    return replace(record, frame=record.frame.iloc[: round(365.25 * years)])


def slider(label: str, value: float, start: float, end: float, step: float, **style: Any) -> pmui.FloatSlider:
    style = {"width": 250, "size": "small", "format": "0,0.[000]"} | style
    return pmui.FloatSlider(label=label, value=value, start=start, end=end, step=step, **style)


def choice(options: Mapping[str, Any], value: Any) -> pmui.RadioButtonGroup:
    return pmui.RadioButtonGroup(options=dict(options), value=value, size="small", variant="outlined")


def _allows(control: Any, value: Any) -> bool:
    if isinstance(control, pmui.RadioButtonGroup):
        return value in list(control.options.values())
    return type(value) in (int, type(control.step)) and control.start <= value <= control.end


class Lesson(pn.viewable.Viewer):
    title: ClassVar[str]
    summary: ClassVar[str]
    idea: ClassVar[str]
    steps: ClassVar[tuple[str, ...]]
    equations: ClassVar[tuple[str, ...]]  # LaTeX
    symbols: ClassVar[str]
    question: ClassVar[str]
    answer: ClassVar[str]

    def __init__(self, workspace: Workspace, given: Values) -> None:
        super().__init__()
        self.workspace, self.controls = workspace, self.make_controls()
        for name, value in given.items():
            if name not in self.controls or not _allows(self.controls[name], value):
                raise InputError(link.DAMAGED)
            self.controls[name].value = value

    def make_controls(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def values(self) -> Values:
        return {
            name: round(c.value, 6) if isinstance(c.value, float) else c.value or 0 for name, c in self.controls.items()
        }

    def tick(self) -> None:
        """Called five times a second."""


class Trial(NamedTuple):
    record: Callable[[], Record]
    settings: Settings


class FittedLesson(Lesson):
    """After the first press of its button, it follows its controls. Its fits are kept under My runs."""

    def __init__(self, workspace: Workspace, given: Values) -> None:
        super().__init__(workspace, given)
        self._trials: dict[str, Trial] = {}
        self._jobs: dict[str, Job] = {}
        self._due = False
        self._unbuilt: list[tuple[pn.Column, Callable[[], Any]]] = []
        self._status = Text()
        self._queued: Deferred[dict[str, Job]] = Deferred(None, self._follow, "Joining the queue…")
        self._result: Deferred[Any] = Deferred(None, self.draw, "Working it out…", _SINGLE_FILE)
        self._holder = stack(self._result)
        self._start = button("Run the fits", self._press, icon="play_arrow")
        for control in self.controls.values():
            when = "value_throttled" if isinstance(control, pmui.FloatSlider) else "value"
            control.param.watch(lambda _: self._refresh() if self._trials else None, when)

    def make_controls(self) -> dict[str, Any]:
        return {"seed": pmui.IntInput(label="Seed", value=0, start=0, end=MAX_SEED, step=1, size="small", width=110)}

    @staticmethod
    def trials(values: Values) -> dict[str, Trial]:
        """The fits that these settings need, by name."""
        raise NotImplementedError

    @staticmethod
    def work(values: Values, jobs: dict[str, Job]) -> Any:
        """The slow part, off the event loop."""
        raise NotImplementedError

    def draw(self, found: Any) -> Any:
        raise NotImplementedError

    def later(self, build: Callable[[], Any], height: int) -> pn.Column:
        """Room for a figure. One is built at each tick, so that other visitors are answered in between."""
        self._unbuilt.append((room := stack(min_height=height), build))
        return room

    def _press(self) -> None:
        self._trials = {}
        self._refresh()

    def _refresh(self) -> None:
        self._due = True
        if (trials := self.trials(self.values)) != self._trials:
            self._trials, self._jobs, self._holder.visible = trials, {}, False
            self._queued.run(lambda: {name: self.job_for(name, trial) for name, trial in trials.items()})

    def job_for(self, name: str, trial: Trial) -> Job:
        """The visitor's own identical fit, if they have one."""
        workspace, record = self.workspace, trial.record()
        recipe = digests.recipe(record, Fit(record, trial.settings).settings)
        own = (
            job for job in workspace.jobs if job.about.recipe == recipe and job.about.state in ("running", "finished")
        )
        return next(own, None) or workspace.queue.submit(workspace.visitor, record, trial.settings, f"Lesson: {name}")

    def _follow(self, jobs: dict[str, Job]) -> None:
        self._jobs = jobs

    def tick(self) -> None:
        if self._unbuilt:
            room, build = self._unbuilt.pop(0)
            room.objects = [viewable(build())]
        if not (self._due and self._jobs):
            return
        jobs = self._jobs
        if lost := [job for job in jobs.values() if job.deleted or job.about.state not in ("running", "finished")]:
            cause = lost[0].about.problem or "A fit was stopped, paused or deleted."
            self._status.show(text.notice(f"{cause} Press the button to try again.", "error"))
        elif any(job.active for job in jobs.values()):
            states = (f"{name}: {standing(self.workspace, job)[0].lower()}" for name, job in jobs.items())
            self._status.show(text.note(" · ".join(states)), text.progress())
        else:
            self._due, self._holder.visible = False, True
            self._status.show()
            self._result.run(partial(self.work, self.values, jobs))

    def __panel__(self) -> Any:
        controls = card("", row(self._start, *self.controls.values(), gap=24), self._status)
        return stack(controls, self._queued, self._holder, gap=8)


def runs_of(jobs: Mapping[str, Job]) -> dict[str, Run]:
    return {name: job.load_run() for name, job in jobs.items()}


def doubts(runs: Mapping[str, Run]) -> str:
    return Markup().join(
        text.notice(f"{name}: {run.verdict}", "warning") for name, run in runs.items() if not run.converged
    )


def calibration_tiles(scores: Mapping[str, float]) -> str:
    def band(level: int) -> text.Tile:
        share = scores[f"coverage{level}"]
        tone: text.Tone | None = "warning" if abs(share - level / 100) > 0.1 else None
        return text.Tile(f"{level}% band holds", f"{share:.0%}", "of held-out observations", tone)

    return text.tiles([band(50), band(90), text.Tile("NLPD", text.number(scores["nlpd"]), "surprise; lower is better")])
