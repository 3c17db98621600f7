"""Predictive bands through time."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from bokeh.models import Range1d

from raingate.data import HELD_OUT, WARM_UP, is_discharge, with_unit
from raingate.numerics import Array
from raingate.prediction import Prediction
from raingate.runs import Run
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.series import Series, time_figure, time_range

QUANTILES = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
OPENING_ROWS = 365
_PROMPT_ROWS = 8000
BAND_KEY = {"Observed": palette.OBSERVED, "Median": palette.BAND, "50% band": f"{palette.BAND}88"}
BAND_KEY["90% band"] = f"{palette.BAND}40"
_worked_out: WeakKeyDictionary[Prediction, dict[str, Array]] = WeakKeyDictionary()  # visitors share a run's bands


def axis_label(prediction: Prediction) -> str:
    return with_unit(prediction.name, prediction.unit)


def usual_discharge(run: Run) -> str | None:
    """The unit in which this user's river is measured, if the run can give its flow in that."""
    if not (run.prediction.is_flow and run.record.area):
        return None
    stated = next(column.file_unit for column in run.record.columns.values() if column.role == "flow")
    return {"ML": "ML/day"}.get(stated, stated) if is_discharge(stated) else "m³/s"


def opening_rows(period: Array, count: int) -> slice:
    """A stretch short enough to show single events: the start of the held-out period, or else the record's end."""
    held_out = np.flatnonzero(period == HELD_OUT)
    first = max(0, min(held_out[0] if len(held_out) else len(period), len(period) - count))
    return slice(first, min(first + count, len(period)))


def opening_range(index: pd.Index, period: Array, count: int = OPENING_ROWS) -> Range1d:
    rows = opening_rows(period, count)
    return time_range(index, rows.start, rows.stop - 1)


def period_key(period: Array) -> dict[str, str]:
    shades = {WARM_UP: palette.WARM_UP_SHADE, HELD_OUT: palette.HELD_OUT_SHADE}
    return {f"{label.capitalize()} period": f"{shade}40" for label, shade in shades.items() if (period == label).any()}


def log_floor(values: Array) -> float | None:
    """Where a log axis ends, or None if the values do not suit one."""
    positive = values[values > 0]
    if not len(positive) or (values < 0).any():
        return None
    return float(max(positive.min() / 2, np.quantile(positive, 0.002) / 10))  # a stray trickle must not set the scale


def draw_band(series: Series) -> Any:
    """Draw the columns of `QUANTILES` and "observed". Returns the median's line."""
    series.band("q05", "q95", alpha=0.28)
    series.band("q25", "q75", alpha=0.35)
    median = series.line("q50", palette.BAND)
    series.dots("observed")
    return median


@dataclass(frozen=True)
class Bands:
    """The slow part of the plot, which is worked out off the event loop."""

    prediction: Prediction
    columns: dict[str, Array]
    label: str  # of the axis
    whole: bool = True

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        if (columns := _worked_out.get(prediction)) is None:
            columns = dict(zip(QUANTILES, prediction.quantiles(list(QUANTILES.values())), strict=True))
            _worked_out[prediction] = columns
        return cls(prediction, columns | {"observed": prediction.observed}, axis_label(prediction))

    @classmethod
    def opening(cls, prediction: Prediction) -> Self:
        """Quick on a long record, since all but the rows first in view are left blank."""
        if prediction in _worked_out or len(prediction) < _PROMPT_ROWS:
            return cls.of(prediction)
        rows, columns = (
            opening_rows(prediction.period, OPENING_ROWS),
            np.full((len(QUANTILES), len(prediction)), np.nan),
        )
        columns[:, rows] = prediction.take(rows).quantiles(list(QUANTILES.values()))
        named = dict(zip(QUANTILES, columns, strict=True)) | {"observed": prediction.observed}
        return cls(prediction, named, axis_label(prediction), whole=False)

    def with_columns(self, **more: Array) -> Self:
        return replace(self, columns=self.columns | more)

    def in_unit(self, flow_unit: str | None) -> Self:
        unit, factor = self.prediction.in_unit(flow_unit)
        columns = {name: factor * values for name, values in self.columns.items()}
        return replace(self, columns=columns, label=with_unit(self.prediction.name, unit))

    def take(self, rows: slice) -> Self:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, prediction=self.prediction.take(rows), columns=columns)

    @property
    def log_floor(self) -> float | None:
        return log_floor(np.concatenate([self.columns["observed"], self.columns["q50"]]))


def band_figures(bands: Bands, x_range: Range1d, height: int = 380) -> dict[str, Series]:
    """The bands on a "linear" axis and, if the values suit one, on a "log" axis, where zeros lie at the floor."""
    prediction, floor = bands.prediction, bands.log_floor
    new_figure = partial(time_figure, prediction.index, bands.label, height, x_range)
    drawn = {"linear": Series(new_figure(), prediction.index, **bands.columns)}
    if floor:
        drawn["log"] = drawn["linear"].on(new_figure(y_axis_type="log", visible=False), floor)
    labels = {"Observed": "observed", "95%": "q95", "75%": "q75", "Median": "q50", "25%": "q25", "5%": "q05"}
    for series in drawn.values():
        series.hover(draw_band(series), labels)
    return drawn
