"""The Density and exceedance tab: click any row for its whole distribution, and follow a threshold through time."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui
from bokeh.events import Tap
from bokeh.models import NumeralTickFormatter, Range1d, Span

from raingate.data import HELD_OUT, row_label
from raingate.numerics import Array
from raingate.prediction import diagnostics, labelled
from raingate.station import StationRun, explain
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import BAND_KEY, Bands, axis_label, band_figures, opening_range, opening_rows
from raingate_dashboard.plots.series import Series, positions, shade_periods, time_figure
from raingate_dashboard.plots.station import density_figure, reliability_figure
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import table_downloads

_OPENING_ROWS = 180


class Extremes(pn.viewable.Viewer):
    def __init__(self, run: StationRun) -> None:
        super().__init__()
        self._run = run
        self._view = Deferred(lambda: Bands.of(run.prediction), self._draw, "Working out the bands…")

    def _draw(self, bands: Bands) -> Any:
        self._prediction = prediction = bands.prediction
        index, fitted = prediction.index, prediction.observed[self._run.fitted_rows]
        self._x, self._predicted = positions(index), np.flatnonzero(~np.isnan(bands.columns["q50"]))
        x_range = opening_range(index, prediction.period, _OPENING_ROWS)
        above = band_figures(bands, x_range, 240)["linear"].figure
        below = time_figure(index, "Chance above it", 150, x_range, y_range=Range1d(0, 1))
        below.yaxis.formatter, above.xaxis.visible = NumeralTickFormatter(format="0%"), False
        self._chances = Series(below, index, chance=np.zeros(len(index)))
        self._chances.band(0, "chance", palette.TRUTH, 0.25)
        self._chances.hover(self._chances.line("chance", palette.TRUTH), {"Chance": "chance"})
        self._level = Span(dimension="width", line_color=palette.TRUTH, line_dash="dashed", line_width=1.5)
        self._cursor = Span(dimension="height", line_color=palette.OBSERVED, line_width=1.5)
        above.add_layout(self._level)
        above.add_layout(self._cursor)
        for plot in (above, below):
            shade_periods(plot, index, prediction.period)
            plot.on_event(Tap, lambda event: self._pick(int(np.argmin(np.abs(self._x[self._predicted] - event.x)))))

        high, decimals = np.quantile(fitted, 0.9), 1 - int(np.floor(np.log10(fitted.std())))
        label = f"Threshold ({prediction.unit})" if prediction.unit else "Threshold"
        step = 10.0**-decimals
        self._threshold = pmui.FloatInput(
            label=label, value=round(float(high), decimals), step=step, size="small", width=190
        )
        self._threshold.param.watch(self._rethreshold, "value")
        self._density: Deferred[Any] = Deferred(None, self._draw_density)
        self._reliability: Deferred[Any] = Deferred(None, self._draw_chances)
        in_view = opening_rows(prediction.period[self._predicted], _OPENING_ROWS)
        self._place = in_view.start + int(np.argmax(bands.columns["q50"][self._predicted[in_view]]))
        self._rethreshold()

        lead = "Click any row to see its whole distribution. Drag to move through time."
        heading = Text(text.heading("The chance of exceeding a threshold", lead), styles={"flex": "1 1 300px"})
        key = text.key(BAND_KEY | {"Threshold, and the chance above it": palette.TRUTH})
        steps = [
            button(name, partial(self._step, by), variant="text", size="small")
            for name, by in (("Previous", -1), ("Next", 1))
        ]
        reliability = card(
            "Can those chances be believed?",
            self._reliability,
            table_downloads("exceedance", self._table, "Chances"),
            lead="Rows are grouped by their predicted chance. Dots on the diagonal are right.",
        )
        through_time = card("", row(heading, self._threshold), stack(above, below, gap=0), key)
        return stack(through_time, grid(card("", self._density, row(*steps)), reliability))

    def _table(self) -> pd.DataFrame:
        prediction, threshold = self._prediction, self._level.location
        columns = {"observed": prediction.observed, f"chance above {threshold:g}": prediction.exceedance(threshold)}
        return labelled(pd.DataFrame(columns, prediction.index.rename("date")), prediction)

    def _rethreshold(self, *_: object) -> None:
        if (threshold := self._threshold.value) is None:
            return
        self._level.location = threshold
        prediction = self._prediction

        def work() -> tuple[Array, pd.DataFrame, str]:
            tested = (prediction.during(HELD_OUT) if self._run.test_scores else prediction).scored()
            counts = (
                f"{tested.exceedance(threshold).sum():,.1f} expected and {(tested.observed > threshold).sum():,} seen"
            )
            period = "held-out" if self._run.test_scores else "fitting"
            summary = f"Rows above the threshold in the {period} period: {counts}."
            return prediction.exceedance(threshold), diagnostics.reliability(tested, threshold), summary

        self._reliability.run(work)
        self._pick(self._place)

    def _draw_chances(self, found: tuple[Array, pd.DataFrame, str]) -> Any:
        self._chances.update(chance=np.nan_to_num(found[0]))
        return stack(reliability_figure(found[1]), text.note(found[2]), gap=8)

    def _step(self, by: int) -> None:
        self._pick(int(np.clip(self._place + by, 0, len(self._predicted) - 1)))

    def _pick(self, place: int) -> None:
        """``place`` counts the rows that have a prediction."""
        self._place, chosen = place, int(self._predicted[place])
        self._cursor.location = self._x[chosen]
        self._density.run(lambda: (chosen, *explain.density(self._prediction, chosen)))

    def _draw_density(self, found: tuple[int, pd.Series, float]) -> Any:
        chosen, density, zero = found
        one, threshold = self._prediction.take(slice(chosen, chosen + 1)), self._level.location
        observed, when = one.observed[0], row_label(one.index, 0)
        facts = [f"Chance above the threshold: {one.exceedance(threshold)[0]:.1%}."]
        facts += [f"Chance of exactly zero: {zero:.1%}."] * (zero >= 0.0005)
        marks, key = {palette.TRUTH: threshold}, {"Threshold": palette.TRUTH}
        if not np.isnan(observed):
            marks[palette.OBSERVED], key[f"Observed: {text.number(observed)}"] = observed, palette.OBSERVED
        title = (
            f"The distribution on {when}"
            if isinstance(one.index, pd.DatetimeIndex)
            else f"The distribution of row {when}"
        )
        return stack(
            text.heading(title, " ".join(facts)), density_figure(density, marks, axis_label(one)), text.key(key), gap=8
        )

    def __panel__(self) -> Any:
        return self._view
