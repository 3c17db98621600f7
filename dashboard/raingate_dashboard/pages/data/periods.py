"""The series to be predicted, with its warm-up, fitting and held-out periods."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from raingate.catchment import FEWEST_OBSERVED_DAYS, CatchmentSettings
from raingate.data import Periods, Record, names_with, row_label, split
from raingate.errors import InputError
from raingate.station import LEAST_ROWS
from raingate_dashboard.analysis.tree import Analysis
from raingate_dashboard.plots.record import series
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import box, slider, slot
from raingate_dashboard.ui.layout import card, grid, plot, row, stack
from raingate_dashboard.ui.views import derived


class Split(NamedTuple):
    record: Record
    column: str
    periods: Periods


def split_of(analysis: Analysis) -> Split:
    """Raises `InputError` if the periods cannot be read, or leave too little to fit."""
    record = analysis.record()
    target = analysis.target_in(record)
    column = next(filter(None, [target, *names_with(record, "flow"), *record.columns]))
    step = 1.0 if target else record.step or 1.0
    warm_up = 0 if target else CatchmentSettings(**_warm_up(analysis)).warm_up
    observed = record.frame[column].to_numpy()
    periods = split(record.frame.index, observed, analysis.test_from.strip() or None, round(warm_up / step))
    fitted = round(np.isfinite(observed[periods.fit_start : periods.test_start]).sum() * step)
    if fitted < (least := LEAST_ROWS if target else FEWEST_OBSERVED_DAYS):
        left = text.counted(fitted, "observed row" if target else "observed day")
        raise InputError(f"These periods leave {left} to fit, and a fit needs {least}. Hold out less, or add data.")
    return Split(record, column, periods)


def _warm_up(analysis: Analysis) -> dict[str, Any]:
    days = analysis.catchment.number("warm_up")
    return {} if days is None else {"warm_up": days}


def _draw(analysis: Analysis, found: Split) -> Any:
    index = found.record.frame.index
    periods = found.periods

    def hold_out(share: float) -> None:
        analysis.test_from = Periods(0, periods.rows - int(periods.rows * share // 100), periods.rows).test_from(index)

    spans = {"Warm-up": (0, periods.fit_start), "Fitting": (periods.fit_start, periods.test_start)}
    spans["Held out"] = periods.test_start, periods.rows
    dates = [
        f"{name}: {row_label(index, start)[:10]} to {row_label(index, end - 1)[:10]}"
        for name, (start, end) in spans.items()
        if end > start
    ]
    share = round(100 * (1 - periods.test_start / periods.rows))
    control = slider(
        lambda: share, hold_out, label="Share held out (%)", start=0, end=90, step=1, format="0", width=260
    )
    return stack(row(control), text.paragraph(" · ".join(dates)), plot(series(*found)), gap=8)


def periods_card(analysis: Analysis, catchment: bool) -> Any:
    held_out = box(slot(analysis, "test_from"), placeholder="The last 30%", helper_text="A date, or none")
    boxes = grid(*[box(slot(analysis.catchment, "warm_up"))] * catchment, held_out, least=200, fill=False)
    figure = derived(analysis.fit_state, partial(split_of, analysis), partial(_draw, analysis), "Drawing the record…")
    lead = "The model learns from the fitting period, and is judged on held-out rows that it has never seen."
    return card("Periods", boxes, figure, lead=lead)
