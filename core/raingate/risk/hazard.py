"""Which windows of a record count."""

from dataclasses import dataclass

import numpy as np

from raingate.data.durations import DAY, step_name, step_text
from raingate.data.periods import FITTING
from raingate.data.units import without_unit
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.prediction.timeline import Timeline
from raingate.risk.events import Rule, roll
from raingate.risk.levels import level_unit
from raingate.risk.settings import STATISTICS, LossSettings


@dataclass(frozen=True, eq=False)
class Windows:
    """The windows that end on each row of a record."""

    timeline: Timeline
    length: int  # in rows
    largest: bool
    factor: float  # from a window's total or maximum to the hazard
    counted: Array

    def hazard(self, values: Array) -> Array:
        """Of one series. NaN where the window does not count."""
        windows = np.array(values, np.float64)[:, None].copy()
        roll(windows, self.length, self.largest)
        return np.where(self.counted, windows[:, 0] * self.factor, np.nan)

    def rule(self, settings: LossSettings, event_level: float, threshold: float, factor: float) -> Rule:
        """``factor`` turns what the rule will be given into the hazard."""
        return Rule(
            factor=np.float32(settings.sign * factor),
            event_level=np.float32(settings.sign * event_level),
            threshold=np.float32(settings.sign * threshold),
            apart=0 if settings.every_day else self.length,
            steps=self.timeline.steps,
        )


def windows_of(prediction: Prediction, present: Array, settings: LossSettings) -> Windows:
    """A window counts if each of its rows is present and follows the one before."""
    index = prediction.index
    unit = prediction.unit
    timeline = Timeline.of(prediction.index)
    if not timeline.dated:
        raise InputError("Losses are counted by the year, so they need a record with dates.")
    rows = settings.window / timeline.step
    if rows > len(index):
        span = len(index) * timeline.step
        raise InputError(f"The window of {settings.window:g} days is longer than the record, which has {span:,.0f}.")
    if (length := round(rows)) < 1 or abs(rows - length) > 0.02:
        step = step_text(round(timeline.step * DAY))
        raise InputError(f"The window must be a whole number of the record's steps, which are {step} long.")
    steps = timeline.steps
    held = np.append(0, np.cumsum(present))
    counted = np.zeros(len(index), bool)
    unbroken = steps[length - 1 :] - steps[: len(steps) - length + 1] == length - 1
    counted[length - 1 :] = unbroken & (held[length:] - held[:-length] == length)
    if not counted.any():
        raise InputError(f"The window of {settings.window:g} days is longer than any unbroken stretch of the record.")
    factors = {"total": timeline.step if unit.endswith("/day") else 1.0, "mean": 1 / length, "max": 1.0}
    factor = factors[settings.statistic] * level_unit(prediction, settings).factor
    return Windows(timeline, length, settings.statistic == "max", factor, counted)


def hazard_name(name: str, windows: Windows, settings: LossSettings) -> str:
    """As in "3-day total of rain"."""
    name = "flow" if name == "Flow" else without_unit(name)
    step = step_name(windows.timeline.step * DAY)
    if windows.length == 1 and settings.window <= 1:
        return f"{step} {name}"
    if settings.window <= 1:
        span = step_name(windows.length * windows.timeline.step * DAY)
    else:
        span = f"{settings.window:g}-day"
    if windows.largest and windows.timeline.step < 1:
        name = f"{step} {name}"
    return f"{span} {STATISTICS[settings.statistic]} of {name}"


def observed_hazard(prediction: Prediction, settings: LossSettings) -> Array:
    """Every observed window of the fitting period, or of the whole record if it has no such period."""
    fitting = prediction.period == FITTING
    present = ~np.isnan(prediction.observed) & (fitting | ~fitting.any())
    if not present.any():
        raise InputError("A percentile needs observations, and there are none. Give the threshold as a value.")
    windows = windows_of(prediction, present, settings)
    return windows.hazard(prediction.observed)[windows.counted]
