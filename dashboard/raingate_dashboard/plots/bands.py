"""Predictive bands through time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui
from bokeh import plotting
from bokeh.models import Range1d

from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.runs.periods import HELD_OUT, WARM_UP
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import pane
from raingate_dashboard.plots.series import Series, move, positions, rain_figure, shade_periods, time_figure, time_range
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import row, stack

QUANTILES = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
OPENING_ROWS = 730
BAND_KEY = {"Observed": palette.OBSERVED, "Median": palette.BAND, "50% band": f"{palette.BAND}88"}
BAND_KEY["90% band"] = f"{palette.BAND}40"


def axis_label(prediction: Prediction) -> str:
    return f"{prediction.name} ({prediction.unit})" if prediction.unit else prediction.name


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


def draw_band(series: Series) -> Any:
    """Draw the columns of `QUANTILES` and "observed". Returns the median's line."""
    series.band("q05", "q95", alpha=0.22)
    series.band("q25", "q75", alpha=0.35)
    median = series.line("q50", palette.BAND)
    series.dots("observed")
    return median


@dataclass(frozen=True)
class Bands:
    """The slow part of the plot, which is worked out off the event loop."""

    prediction: Prediction
    columns: dict[str, Array]

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        columns = dict(zip(QUANTILES, prediction.quantiles(list(QUANTILES.values())), strict=True))
        low, high = prediction.parameter_quantiles([0.05, 0.95])
        return cls(prediction, columns | {"observed": prediction.observed, "low": low, "high": high})

    @property
    def log_floor(self) -> float | None:
        """Where a log axis ends, or None if the values can be negative."""
        values = np.concatenate([self.columns["observed"], self.columns["q50"]])
        positive = values[values > 0]
        return float(np.quantile(positive, 0.002)) / 2 if len(positive) and not (values < 0).any() else None


def band_figure(bands: Bands, x_range: Range1d, log: bool = False, height: int = 380) -> plotting.figure:
    """On a log axis, zeros are drawn at the floor."""
    prediction, floor = bands.prediction, bands.log_floor if log else None
    scale = "log" if floor else "linear"
    plot = time_figure(prediction.index, axis_label(prediction), height, x_range, y_axis_type=scale)
    shade_periods(plot, prediction.index, prediction.period)
    series = Series(plot, prediction.index, floor=floor, **bands.columns)
    median = draw_band(series)
    series.band("low", "high", palette.TRUTH, 0.55, name="parameters", visible=False)
    labels = {"Observed": "observed", "95%": "q95", "75%": "q75", "Median": "q50", "25%": "q25", "5%": "q05"}
    series.hover(median, labels)
    return plot


class BandView(pn.viewable.Viewer):
    """The bands with their controls, under the rain if there is any."""

    def __init__(self, bands: Bands, rain: Array | None = None) -> None:
        super().__init__()
        prediction = bands.prediction
        self._bands, self._rain = bands, rain
        self._range = opening_range(prediction.index, prediction.period)
        x = positions(prediction.index)
        spans = {"Close up": (self._range.start, self._range.end)}
        if len(held_out := x[prediction.period == HELD_OUT]) > 1:
            spans["Held out"] = held_out[0], held_out[-1]
        spans["Everything"] = x[0], x[-1]
        small = {"size": "small", "variant": "outlined"}
        self._span = pmui.RadioButtonGroup(options=list(spans), value="Close up", **small)
        self._span.param.watch(lambda event: move(self._range, *spans[event.new]), "value")
        self._log = pmui.Switch(label="Log axis", size="small", visible=bands.log_floor is not None)
        self._log.param.watch(self._draw, "value")
        self._parameters = pmui.Switch(label="Parameter-only band", size="small")
        self._parameters.param.watch(self._show_parameters, "value")
        self._key = text.Text(styles={"flex": "1 1 300px"})
        self._figures = stack(*([] if rain is None else [rain_figure(prediction.index, rain, self._range)]), gap=0)
        self._draw()

    def _draw(self, *_: object) -> None:
        self._plot = band_figure(self._bands, self._range, self._log.value)
        self._show_parameters()
        self._figures.objects = [*self._figures.objects[: self._rain is not None], pane(self._plot)]

    def _show_parameters(self, *_: object) -> None:
        shown = self._plot.select_one({"name": "parameters"}).visible = self._parameters.value
        extra = {"90% band from parameters alone": palette.TRUTH} if shown else {}
        self._key.show(text.key(BAND_KEY | extra | period_key(self._bands.prediction.period)))

    def __panel__(self) -> Any:
        hint = text.note("Drag to move through time. Hold Ctrl and scroll to zoom, or use the toolbar on the right.")
        return stack(row(self._key, self._parameters, self._log, self._span), self._figures, hint, gap=8)


def band_view(prediction: Prediction, rain: Array | None = None) -> Any:
    return Deferred(lambda: Bands.of(prediction), lambda bands: BandView(bands, rain), "Working out the bands…")
