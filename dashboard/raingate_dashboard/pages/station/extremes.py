"""The Density and exceedance tab: click any row for its whole distribution, and follow a threshold through time."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from raingate.data import FITTING, HELD_OUT, row_label, with_unit
from raingate.numerics import Array
from raingate.prediction import diagnostics, labelled
from raingate.station import explain as explaining
from raingate_dashboard.analysis.numbers import written
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.plots import station
from raingate_dashboard.plots.bands import quantiles
from raingate_dashboard.plots.series import opening_rows, positions
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import box, slot
from raingate_dashboard.ui.layout import beside, button, card, grid, plot, refresh_soon, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import derived, rebuilt
from raingate_dashboard.workspace import Workspace

_OPENING_DAYS = 180


class Extremes:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._prediction = prediction = place.run.prediction
        medians = quantiles(prediction)["q50"]
        self._predicted = np.flatnonzero(~np.isnan(medians))
        self._rows = first, last = opening_rows(prediction.index, prediction.period, _OPENING_DAYS)
        self._usual_row = first + int(np.argmax(np.nan_to_num(medians[first : last + 1], nan=-np.inf)))
        self._usual_level = float(f"{np.nanquantile(prediction.during(FITTING).observed, 0.9):.2g}")

    def _threshold(self) -> float:
        level = self._place.number("level")
        return self._usual_level if level is None else level

    def _position(self) -> int:
        """Of the chosen row, among those that have a prediction."""
        chosen = self._usual_row if self._place.row is None else self._place.row
        return int(np.abs(self._predicted - chosen).argmin())

    def _step(self, by: int) -> None:
        self._place.row = int(self._predicted[np.clip(self._position() + by, 0, len(self._predicted) - 1)])

    def _pick(self, x: Any, y: Any) -> None:
        self._place.row = int(np.abs(positions(self._prediction.index) - positions(np.array(x))).argmin())
        refresh_soon()

    def _chances(self) -> tuple[float, Array]:
        return self._threshold(), np.nan_to_num(self._prediction.exceedance(self._threshold()))

    def _reliability(self) -> tuple[pd.DataFrame, str]:
        threshold = self._threshold()
        period = HELD_OUT if self._place.run.test_scores else FITTING
        tested = self._prediction.during(period).scored()
        counts = f"{tested.exceedance(threshold).sum():,.1f} expected and {(tested.observed > threshold).sum():,} seen"
        return diagnostics.reliability(tested, threshold), f"Rows above the threshold in the {period} period: {counts}."

    def _table(self) -> pd.DataFrame:
        prediction = self._prediction
        columns = {
            "observed": prediction.observed,
            f"chance above {self._threshold():g}": prediction.exceedance(self._threshold()),
        }
        return labelled(pd.DataFrame(columns, prediction.index.rename("date")), prediction)

    def _density(self) -> Any:
        chosen = int(self._predicted[self._position()])
        density, zero = explaining.density(self._prediction, chosen)
        one = self._prediction.take(slice(chosen, chosen + 1))
        facts = [f"Chance above the threshold: {one.exceedance(self._threshold())[0]:.1%}."]
        facts += [f"Chance of exactly zero: {zero:.1%}."] * (zero >= 0.0005)
        title = f"The distribution {'on' if one.index.dtype.kind == 'M' else 'of row'} {row_label(one.index, 0)}"
        figure = station.density(density, self._threshold(), one.observed[0], self._place.shown.label)
        return stack(text.heading(title, " ".join(facts)), plot(figure), gap=8)

    def view(self) -> Any:
        place = self._place

        def draw_chances(found: tuple[float, Array]) -> Any:
            return plot(station.chances(self._prediction, *found, self._rows, self._pick))

        def draw_reliability(found: tuple[pd.DataFrame, str]) -> Any:
            return stack(plot(station.reliability(found[0])), text.note(found[1]), gap=8)

        label = with_unit("Threshold", self._prediction.unit)
        threshold = box(
            slot(place, "level", numeric=True),
            label=label,
            placeholder=written(self._usual_level),
            sizing_mode=None,
            width=190,
        )
        lead = "Click any row to see its whole distribution. Drag to move through time."
        steps = [
            button(name, partial(self._step, by), variant="text", size="small")
            for name, by in (("Previous", -1), ("Next", 1))
        ]
        through_time = derived(lambda: place.level, self._chances, draw_chances, "Working out the chances…")
        reliability = card(
            "Can those chances be believed?",
            derived(lambda: place.level, self._reliability, draw_reliability, "Counting…"),
            table_downloads("exceedance", self._table, "Chances"),
            lead="Rows are grouped by their predicted chance. Dots on the diagonal are right.",
        )
        return stack(
            card("", beside(text.heading("The chance of exceeding a threshold", lead), threshold), through_time),
            grid(card("", rebuilt(lambda: (place.level, place.row), self._density), row(*steps)), reliability),
        )


def view(workspace: Workspace) -> Any:
    return Deferred(partial(Extremes, workspace.place), Extremes.view, "Working out the bands…")
