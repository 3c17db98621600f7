"""A scenario beside the run's own record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from bokeh.models import Range1d

from raingate.data.record import Record
from raingate.prediction.change import mean_change
from raingate.runs.periods import WARM_UP
from raingate.runs.run import Run
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import BAND_KEY, Bands, band_figures, usual_discharge
from raingate_dashboard.plots.series import Series
from raingate_dashboard.ui import text

_BASIS = "on the run's own record"
_FLOWS = {"High flow (median's top 1%)": 0.99, "Low flow (median's bottom 10%)": 0.1}


def _amount(run: Run, value: float) -> str:
    """Flow is also given in the unit that the user's file had."""
    amount = f"{text.number(value)} {run.prediction.unit}".strip()
    if discharge := usual_discharge(run):
        unit, factor = run.prediction.in_unit(discharge)
        return f"{amount} · {text.number(value * factor)}\u00a0{unit}"
    return amount


def _flow_tiles(run: Run, after: Bands, before: Bands) -> list[text.Tile]:
    tiles = []
    for name, share in _FLOWS.items():
        new, old = (np.quantile(b.columns["q50"][b.prediction.period != WARM_UP], share) for b in (after, before))
        change = f"{new / old - 1:+.0%} ".replace("-", "−") if old > 0 else ""
        tiles.append(text.Tile(name, _amount(run, new), f"{change}against {text.number(old)} {_BASIS}"))
    return tiles


def _extreme_tile(run: Run, after: Bands) -> text.Tile:
    high = float(np.nanquantile(run.prediction.observed, 0.99))
    new, old = (np.nanmean(prediction.exceedance(high)) for prediction in (after.prediction, run.prediction))
    return text.Tile(f"Chance above {_amount(run, high)}", f"{new:.2%}", f"against {old:.2%} {_BASIS}")


@dataclass(frozen=True)
class Outlook:
    bands: Bands  # with the run's own median as "before", if the rows are the same
    tiles: list[text.Tile]
    notes: list[str]

    @classmethod
    def of(cls, run: Run, record: Record | None, scenario: Mapping[str, Any]) -> Self:
        after = Bands.of(run.predict(record, **scenario) if record or scenario else run.prediction)
        change, flow = mean_change(after.prediction, run.prediction), run.prediction.is_flow
        hint = f"{change} against {text.number(change.before)} {_BASIS}"
        tiles = [text.Tile("Mean flow" if flow else "Mean", _amount(run, change.after), hint)]
        tiles += _flow_tiles(run, after, Bands.of(run.prediction)) if flow else [_extreme_tile(run, after)]
        if record is None:
            after = after.with_columns(before=Bands.of(run.prediction).columns["q50"])
        return cls(after, tiles, [*record.notes, *run.notes_on(record, **scenario)] if record else [])


def outlook_figures(bands: Bands, x_range: Range1d, height: int) -> tuple[dict[str, Series], dict[str, str]]:
    """`band_figures` of an outlook's bands, and their key."""
    drawn, key = band_figures(bands, x_range, height), dict(BAND_KEY)
    if np.isnan(bands.columns["observed"]).all():
        del key["Observed"]
    if "before" in bands.columns:
        for series in drawn.values():
            series.line("before", palette.TRUTH, line_width=1)
        key["Median with unscaled weather"] = palette.TRUTH
    return drawn, key
