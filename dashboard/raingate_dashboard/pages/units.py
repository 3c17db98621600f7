"""The one choice of unit, and the bands that follow it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from raingate.data import FLOW_UNITS, HELD_OUT
from raingate.numerics import Array
from raingate.prediction import Prediction
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.labels import LABELS
from raingate_dashboard.plots.bands import bands, is_slow, quantiles
from raingate_dashboard.plots.series import opening_rows
from raingate_dashboard.plots.units import own_unit
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import Slot, box, buttons, choice, slot, switch
from raingate_dashboard.ui.layout import plot, row, stack
from raingate_dashboard.ui.views import derived, later, only_when, rebuilt

_HINT = text.note("Drag to move through time. Hold Ctrl and scroll to zoom, or use the toolbar on the right.")


def unit_controls(place: Place) -> list[Any]:
    """For a catchment: the unit of every flow and, if that needs one that the run lacks, the area."""
    run = place.run
    if not run.prediction.is_flow:
        return []
    units = dict.fromkeys([*FLOW_UNITS, own_unit(run), place.unit or own_unit(run)])
    where = Slot(lambda: place.unit or own_unit(run), place.choose_unit, LABELS["unit"])
    area = box(slot(place, "area", numeric=True), helper_text="Flow stays in mm/day without it")
    asking = only_when(lambda: place.unit not in ("", "mm/day") and not run.record.area, area)
    asking.param.update(sizing_mode=None, width=220)
    return [asking, choice(where, {name: name for name in units}, sizing_mode=None, width=140)]


def log_switch(place: Place) -> tuple[Any, Callable[[], bool]]:
    """The switch, and whether it is on."""
    where = slot(place, "log")._replace(default=place.run.prediction.is_flow)
    return switch(where, "Log axis"), lambda: where.default if place.log is None else place.log


def band_view(place: Place, prediction: Prediction, rain: Array | None = None) -> Any:
    held_out = np.flatnonzero(prediction.period == HELD_OUT)
    tested = {"Held out": (held_out[0], held_out[-1])} if len(held_out) > 1 else {}
    spans = {"Close up": None, **tested, "Everything": (0, -1)}
    logarithmic, is_log = log_switch(place)

    def work() -> Array | None:
        quantiles(prediction)
        return prediction.parameter_quantiles([0.05, 0.95]) if place.inner_band else None

    def draw(inner: Array | None) -> Any:
        return plot(bands(prediction, place.shown, log=is_log(), rows=spans.get(place.span), rain=rain, inner=inner))

    def is_waiting() -> bool:
        return is_slow(prediction) and not spans.get(place.span)

    def whole() -> Any:
        return derived(
            lambda: (place.shown, is_log(), place.span, place.inner_band), work, draw, "Working out the bands…"
        )

    def opening_first() -> Any:
        """The stretch in view, while the rest of a long record is worked out."""
        first, last = opening_rows(prediction.index, prediction.period)
        rows = slice(first, last + 1)
        fallen = None if rain is None else rain[rows]
        opening = plot(bands(prediction.take(rows), place.shown, log=is_log(), rain=fallen))
        rest = later(lambda: Deferred(work, lambda _: None, "Working out the rest of the record…"))
        return stack(opening, rest)

    inner = switch(slot(place, "inner_band"), "Parameter-only band")
    controls = row(buttons(slot(place, "span"), {name: name for name in spans}), logarithmic, inner, gap=20)
    figure = rebuilt(is_waiting, lambda: opening_first() if is_waiting() else whole())
    return stack(controls, figure, _HINT, gap=8)
