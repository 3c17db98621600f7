"""Predictive bands with their controls."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

from raingate.data import HELD_OUT
from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import BAND_KEY, Bands, band_figures, opening_range, period_key
from raingate_dashboard.plots.series import Series, move, positions, rain_figure, shade_periods
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import in_background
from raingate_dashboard.ui.layout import Text, pane, row, stack

_HINT = text.note("Drag to move through time. Hold Ctrl and scroll to zoom, or use the toolbar on the right.")


def log_switch(drawn: Mapping[str, Series], on: bool = False) -> pmui.Switch:
    """Shows one or the other of `band_figures`."""

    def show(event: Any) -> None:
        drawn["linear"].figure.visible, drawn["log"].figure.visible = not event.new, event.new

    switch = pmui.Switch(label="Log axis", size="small", visible="log" in drawn)
    switch.param.watch(show, "value")
    switch.value = on and "log" in drawn
    return switch


class BandView(pn.viewable.Viewer):
    """The bands with their controls, under the rain if there is any. ``discharge`` is another unit to offer."""

    def __init__(self, bands: Bands, rain: Array | None = None, discharge: str | None = None) -> None:
        super().__init__()
        self._bands, self._rain, prediction = bands, rain, bands.prediction
        self._x_range, x = opening_range(prediction.index, prediction.period), positions(prediction.index)
        spans = {"Close up": (self._x_range.start, self._x_range.end)}
        if len(held_out := x[prediction.period == HELD_OUT]) > 1:
            spans["Held out"] = held_out[0], held_out[-1]
        spans["Everything"] = x[0], x[-1]
        span = pmui.RadioButtonGroup(options=list(spans), value="Close up", size="small", variant="outlined")
        span.param.watch(lambda event: move(self._x_range, *spans[event.new]), "value")
        self._inner: Array | None = None  # the parameter-only band, once it has been asked for
        self._parameters = pmui.Switch(label="Parameter-only band", size="small")
        self._parameters.param.watch(self._show_parameters, "value")
        self._unit, units = None, []
        if discharge:
            choices = [prediction.unit, prediction.in_unit(discharge)[0]]
            units = [pmui.RadioButtonGroup(options=choices, value=choices[0], size="small", variant="outlined")]
            units[0].param.watch(self._change_unit, "value")
        self._key, self._figures = Text(styles={"flex": "1 1 300px"}), stack(gap=0)
        self._drawn: dict[str, Series] = {}
        self._draw()
        self._log = log_switch(self._drawn, on=prediction.is_flow)
        self._hint = Text(_HINT if bands.whole else text.note("Working out the bands of the other years…"))
        if not bands.whole:
            in_background(partial(Bands.of, prediction), self._fill_in, self._hint.show)
        self._view = stack(
            row(self._key, self._parameters, self._log, *units, span),
            self._figures,
            self._hint,
            gap=8,
        )

    def _draw(self) -> None:
        index, period = self._bands.prediction.index, self._bands.prediction.period
        blank = np.full(len(index), np.nan)
        self._drawn |= band_figures(self._bands.with_columns(low=blank, high=blank).in_unit(self._unit), self._x_range)
        self._renderers = [series.band("low", "high", palette.TRUTH, 0.7) for series in self._drawn.values()]
        for series in self._drawn.values():
            shade_periods(series.figure, index, period)
        above = [] if self._rain is None else [rain_figure(index, self._rain, self._x_range)]
        self._figures.objects = [pane(plot) for plot in (*above, *(series.figure for series in self._drawn.values()))]
        self._show_parameters()

    def _fill_in(self, bands: Bands) -> None:
        self._bands = bands
        self._drawn["linear"].update(**bands.in_unit(self._unit).columns)
        self._hint.show(_HINT)

    def _change_unit(self, event: Any) -> None:
        self._unit = event.new
        self._draw()
        self._log.param.trigger("value")

    def _show_parameters(self, *_: object) -> None:
        def keep(band: Array) -> None:
            self._inner = band
            self._show_parameters()

        prediction, shown = self._bands.prediction, self._parameters.value
        extra = {"90% band from parameters alone": palette.TRUTH} if shown else {}
        self._key.show(text.key(BAND_KEY | extra | period_key(prediction.period)))
        for renderer in self._renderers:
            renderer.visible = shown
        if shown and self._inner is None:
            self._key.show(text.note("Working out the parameter-only band…"))
            in_background(partial(prediction.parameter_quantiles, [0.05, 0.95]), keep, self._key.show)
        elif shown and self._inner is not None:
            low, high = self._inner * prediction.in_unit(self._unit)[1]
            self._drawn["linear"].update(low=low, high=high)

    def __panel__(self) -> Any:
        return self._view
