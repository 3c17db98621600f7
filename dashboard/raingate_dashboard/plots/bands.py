"""Predictive bands through time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui
from bokeh.models import Range1d

from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.runs.periods import HELD_OUT, WARM_UP
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.series import Series, move, positions, rain_figure, shade_periods, time_figure, time_range
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import row, stack

QUANTILES = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
OPENING_ROWS = 365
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


def log_floor(values: Array) -> float | None:
    """Where a log axis ends, or None if the values do not suit one."""
    positive = values[values > 0]
    return float(np.quantile(positive, 0.002)) / 2 if len(positive) and not (values < 0).any() else None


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

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        columns = dict(zip(QUANTILES, prediction.quantiles(list(QUANTILES.values())), strict=True))
        low, high = prediction.parameter_quantiles([0.05, 0.95])
        return cls(prediction, columns | {"observed": prediction.observed, "low": low, "high": high})

    @property
    def log_floor(self) -> float | None:
        return log_floor(np.concatenate([self.columns["observed"], self.columns["q50"]]))


def band_figures(bands: Bands, x_range: Range1d, height: int = 380, **more: Array) -> dict[str, Series]:
    """The bands on a "linear" axis and, if the values suit one, on a "log" axis, where zeros lie at the floor."""
    prediction, floor = bands.prediction, bands.log_floor
    new_figure = partial(time_figure, prediction.index, axis_label(prediction), height, x_range)
    drawn = {"linear": Series(new_figure(), prediction.index, **bands.columns, **more)}
    if floor:
        drawn["log"] = drawn["linear"].on(new_figure(y_axis_type="log", visible=False), floor)
    labels = {"Observed": "observed", "95%": "q95", "75%": "q75", "Median": "q50", "25%": "q25", "5%": "q05"}
    for series in drawn.values():
        series.hover(draw_band(series), labels)
    return drawn


def log_switch(drawn: Mapping[str, Series], on: bool = False) -> pmui.Switch:
    """Shows one or the other of `band_figures`."""

    def show(event: Any) -> None:
        drawn["linear"].figure.visible, drawn["log"].figure.visible = not event.new, event.new

    switch = pmui.Switch(label="Log axis", size="small", visible="log" in drawn)
    switch.param.watch(show, "value")
    switch.value = on and "log" in drawn
    return switch


class BandView(pn.viewable.Viewer):
    """The bands with their controls, under the rain if there is any."""

    def __init__(self, bands: Bands, rain: Array | None = None) -> None:
        super().__init__()
        index, period = bands.prediction.index, bands.prediction.period
        x_range, x = opening_range(index, period), positions(index)
        drawn, inner = band_figures(bands, x_range), []
        for series in drawn.values():
            shade_periods(series.figure, index, period)
            inner.append(series.band("low", "high", palette.TRUTH, 0.7, visible=False))

        def show_parameters(shown: bool) -> None:
            for renderer in inner:
                renderer.visible = shown
            extra = {"90% band from parameters alone": palette.TRUTH} if shown else {}
            key.show(text.key(BAND_KEY | extra | period_key(period)))

        key = text.Text(styles={"flex": "1 1 300px"})
        show_parameters(False)
        parameters = pmui.Switch(label="Parameter-only band", size="small")
        parameters.param.watch(lambda event: show_parameters(event.new), "value")
        spans = {"Close up": (x_range.start, x_range.end)}
        if len(held_out := x[period == HELD_OUT]) > 1:
            spans["Held out"] = held_out[0], held_out[-1]
        spans["Everything"] = x[0], x[-1]
        span = pmui.RadioButtonGroup(options=list(spans), value="Close up", size="small", variant="outlined")
        span.param.watch(lambda event: move(x_range, *spans[event.new]), "value")
        above = [] if rain is None else [rain_figure(index, rain, x_range)]
        self._view = stack(
            row(key, parameters, log_switch(drawn, on=bands.prediction.name == "Flow"), span),
            stack(*above, *(series.figure for series in drawn.values()), gap=0),
            text.note("Drag to move through time. Hold Ctrl and scroll to zoom, or use the toolbar on the right."),
            gap=8,
        )

    def __panel__(self) -> Any:
        return self._view


def band_view(prediction: Prediction, rain: Array | None = None) -> Any:
    return Deferred(lambda: Bands.of(prediction), lambda bands: BandView(bands, rain), "Working out the bands…")
