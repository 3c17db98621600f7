"""Lesson: race three Metropolis samplers."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh.models import ColumnDataSource

from raingate.catchment import CatchmentSettings, CatchmentSnapshot
from raingate.data import Record
from raingate.numerics import Array, limit_threads
from raingate.sampling import CHAINS
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.lessons.lesson import FittedLesson, Trial, Values, choice, first_years
from raingate_dashboard.pages.lessons.racing import RACERS, SWEEPS, SWEEPS_BETWEEN_SCORES, Course
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure
from raingate_dashboard.plots.posterior import label
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack

# Left free, the routing time x4 gives the posterior a second mode, which no random walk would cross.
_MODEL = CatchmentSettings(
    experts=("gr4j",), likelihood="log", priors={"x4": "3.3"}, autocorrelation="none", test_from="none"
)
_TRAIL = 60  # sweeps
_LANE_HEIGHT, _BOARD_HEIGHT = 290, 220
_COLOURS = {method: palette.series_colour(place) for place, method in enumerate(RACERS)}


def _record() -> Record:
    return first_years("leaf-river", 3)


@lru_cache(maxsize=64)
def _course(job: Job, seed: int) -> tuple[Course, list[str]]:
    finished = job.load_fit().snapshot()
    assert isinstance(finished, CatchmentSnapshot)
    with limit_threads(1):  # a sweep is too small to share out
        course = Course.run(finished, seed)
    return course, [label(finished.model.free[column]) for column in course.pair]


def _listed(values: Array) -> list[float]:
    """Bokeh sends each array as two more websocket frames, and a short list inside the first."""
    return values.round(4).tolist()


class Replay(pn.viewable.Viewer):
    def __init__(self, course: Course, labels: list[str], later: Callable[[Callable[[], Any], int], Any]) -> None:
        super().__init__()
        self._course = course
        self._sweep = pmui.IntSlider(label="Step", value=1, start=1, end=SWEEPS, size="small", width=260)
        self._sweep.param.watch(self._show, "value")
        self._speed = choice({"Slow": 1, "Normal": 6, "Fast": 36}, 6)
        self._toggle = button("Pause", lambda: self._play(not self._playing), variant="outlined", width=110)
        self._notes = {method: Text() for method in RACERS}
        self._sources = {method: ColumnDataSource() for method in RACERS}
        self._scores = ColumnDataSource()
        self._play(True)
        self._show()
        low, high = np.quantile(course.cloud, [0.002, 0.998], axis=0)
        ranges = list(zip(low - 0.2 * (high - low), high + 0.2 * (high - low), strict=True))
        lanes = [
            card(title, later(partial(self._lane, method, labels, ranges), _LANE_HEIGHT), self._notes[method])
            for method, title in RACERS.items()
        ]
        board = later(self._board, _BOARD_HEIGHT)
        key = {"The posterior": f"{palette.OBSERVED}66", "The chain's reach at its next step": palette.TRUTH}
        lead = f"How many independent draws {CHAINS} chains of each kind are worth. Every step costs one model run."
        self._view = stack(
            row(self._toggle, self._speed, self._sweep, Text(text.key(key), styles={"flex": "1 1 260px"}), gap=24),
            grid(*lanes, least=280),
            card("The race", text.key({RACERS[method]: c for method, c in _COLOURS.items()}), board, lead=lead),
        )

    def _board(self) -> Any:
        most = 1.1 * max(racer.effective.max() for racer in self._course.racers.values())
        ranges = {"x_range": (0, SWEEPS * 1.01), "y_range": (0, most)}
        board = figure("Steps", "Effective draws", _BOARD_HEIGHT, tools="save", **ranges)
        board.multi_line("x", "y", source=self._scores, color="colour", line_width=3)
        return board

    def _lane(self, method: str, labels: list[str], ranges: list[tuple[float, float]]) -> Any:
        plot = figure(labels[0], labels[1], _LANE_HEIGHT, x_range=ranges[0], y_range=ranges[1], tools="save")
        x, y = self._course.cloud.T.astype(np.float32, order="C")
        plot.scatter(x, y, size=3, color=palette.OBSERVED, alpha=0.2, line_color=None)
        plot.multi_line("x", "y", source=self._sources[method], color="colour", line_width="width", line_cap="round")
        plot.xaxis.ticker.desired_num_ticks = 4
        return plot

    def _play(self, playing: bool) -> None:
        self._playing, over = playing, self._sweep.value == SWEEPS
        if playing and over:
            self._sweep.value = 1
        self._toggle.param.update(
            label="Pause" if playing else "Replay" if over else "Play", icon="pause" if playing else "play_arrow"
        )

    def tick(self) -> None:
        if self._playing:
            self._sweep.value = min(self._sweep.value + self._speed.value, SWEEPS)
            if self._sweep.value == SWEEPS:
                self._play(False)

    def _show(self, *_: object) -> None:
        course, sweeps = self._course, int(np.clip(self._sweep.value, 1, SWEEPS))
        scored = sweeps // SWEEPS_BETWEEN_SCORES
        for method, racer in course.racers.items():
            lines = [course.path(method, slice(max(0, sweeps - _TRAIL), sweeps)), course.reach(method, sweeps - 1)]
            x, y = ([_listed(line[:, axis]) for line in lines] for axis in (0, 1))
            self._sources[method].data = {"x": x, "y": y, "colour": [_COLOURS[method], palette.TRUTH], "width": [2, 2]}
            worth = f" · worth {racer.effective[scored - 1]:,.0f} draws" if scored else ""
            self._notes[method].show(text.note(f"{racer.accepted[sweeps - 1]:.0%} of steps accepted{worth}"))
        marks = np.arange(0.0, SWEEPS + 1, SWEEPS_BETWEEN_SCORES)
        steps = np.append(marks[marks < sweeps], sweeps)
        self._scores.data = {
            "x": [_listed(steps)] * len(RACERS),
            "y": [_listed(np.interp(steps, marks, np.append(0, r.effective))) for r in course.racers.values()],
            "colour": list(_COLOURS.values()),
        }

    def __panel__(self) -> Any:
        return self._view


class Race(FittedLesson):
    title = "Race three samplers"
    summary = "One at a time, fixed random walk and adaptive Metropolis, slowed down so that you can watch."
    idea = (
        "A Metropolis sampler proposes a random step, and takes it or stays put. When two parameters trade off, the "
        "posterior is a narrow ridge and most steps fall off it. Here GR4J is fitted to two years of the Leaf "
        "River, and you see the two of its parameters that trade off most."
    )
    steps = (
        "Run the fit that maps the posterior. The race starts by itself.",
        "Watch the ring round the adaptive chain stretch and turn. Choose Slow, or drag back to step 1.",
        "Compare what each sampler's draws are worth at the finish.",
    )
    equations = (
        r"\theta^* \sim N(\theta,\ C), \quad \text{accepted with chance} \ \min \left(1,\ "
        r"\frac{p(\theta^* \mid y)}{p(\theta \mid y)} \right)",
        r"\text{fixed:} \quad C = \frac{2.38^2}{d}\, \text{diag}(s_1^2, \ldots, s_d^2)",
        r"\text{adaptive:} \quad C_t = \lambda_t^2\, \frac{2.38^2}{d}\, \text{Cov}(\theta_1, \ldots, \theta_t)",
    )
    symbols = (
        "θ holds the d parameters and y the data. s is a parameter's spread with the others held still. One at a "
        "time moves a single parameter by 2.38 s. λ is tuned until a quarter of the steps are accepted."
    )
    question = "One at a time has the most steps accepted. Why does it not win?"
    answer = (
        "Its cross reaches further than the fixed ring, but only along the axes, and each parameter must wait its "
        "turn. So it climbs the ridge by a staircase. What counts is the distance travelled along the ridge for each "
        "model run. The adaptive sampler learns the ridge's direction from its own past and moves every parameter at "
        "once, so it forgets its starting place sooner, although most of its steps are refused."
    )
    _replay: Replay | None = None

    @staticmethod
    def trials(values: Values) -> dict[str, Trial]:
        return {"GR4J on two years": Trial(_record, _MODEL.replace(seed=values["seed"]))}

    @staticmethod
    def work(values: Values, jobs: dict[str, Job]) -> tuple[Course, list[str]]:
        return _course(*jobs.values(), values["seed"])

    def draw(self, found: tuple[Course, list[str]]) -> Replay:
        self._replay = Replay(*found, self.later)
        return self._replay

    def tick(self) -> None:
        super().tick()
        if self._replay is not None and not self._unbuilt:
            self._replay.tick()
