"""A scenario beside its baseline."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from bokeh.models import Range1d

from raingate.numerics import Array
from raingate.prediction import NO_BASELINE, Outlook, Pairing, Scenario, change_text
from raingate.runs import Run
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import BAND_KEY, Bands, band_figures, usual_discharge
from raingate_dashboard.plots.series import Series
from raingate_dashboard.ui import text

_FLOWS = {"High flow (median's top 1%)": 0.99, "Low flow (median's bottom 10%)": 0.1}


def _amount(run: Run, value: float) -> str:
    """Flow is also given in the unit that the user's file had."""
    amount = f"{text.number(value)} {run.prediction.unit}".strip()
    if discharge := usual_discharge(run):
        unit, factor = run.prediction.in_unit(discharge)
        return f"{amount} · {text.number(value * factor)}\u00a0{unit}"
    return amount


def _quantile(values: Array, weights: Array, share: float) -> float:
    return float(np.quantile(values[weights > 0], share, weights=weights[weights > 0], method="inverted_cdf"))


def _flow_tiles(run: Run, after: Bands, before: Bands | None, pairing: Pairing) -> list[text.Tile]:
    tiles = []
    for name, share in _FLOWS.items():
        new, hint = _quantile(after.columns["q50"], pairing.after, share), ""
        if before:
            old = _quantile(before.columns["q50"], pairing.before, share)
            hint = f"{change_text(new / old - 1) if old > 0 else ''} against {text.number(old)}".strip()
        tiles.append(text.Tile(name, _amount(run, new), hint))
    return tiles


def _extreme_tile(run: Run, outlook: Outlook, pairing: Pairing) -> text.Tile:
    high = float(np.nanquantile(run.prediction.observed, 0.99))
    new, hint = np.nansum(outlook.prediction.exceedance(high) * pairing.after), ""
    if outlook.change and outlook.baseline is not None:
        hint = f"against {np.nansum(outlook.baseline.exceedance(high) * pairing.before):.2%}"
    return text.Tile(f"Chance above {_amount(run, high)}", f"{new:.2%}", hint)


@dataclass(frozen=True)
class OutlookSummary:
    bands: Bands  # with the baseline's median as "before", if the rows are the same
    tiles: list[text.Tile]
    basis: str  # what the tiles compare with
    notes: list[str]

    @classmethod
    def of(cls, run: Run, scenario: Scenario) -> Self:
        outlook = scenario.outlook(run)
        prediction, change = outlook.prediction, outlook.change
        baseline = outlook.baseline if change else None
        pairing = Pairing.of(prediction, prediction if baseline is None else baseline)
        assert pairing is not None  # a run refuses weather that leaves nothing to predict
        after = Bands.of(prediction)
        before = None if baseline is None else Bands.of(baseline)
        mean = _amount(run, float(np.nansum(prediction.mean() * pairing.after)))
        hint = f"{change} against {text.number(change.before)}" if change else ""
        if prediction.is_flow:
            tiles = [text.Tile("Mean flow", mean, hint), *_flow_tiles(run, after, before, pairing)]
        else:
            tiles = [text.Tile("Mean", mean, hint), _extreme_tile(run, outlook, pairing)]
        if before and scenario and before.prediction.index.equals(prediction.index):
            after = after.with_columns(before=before.columns["q50"])
        basis = f"Changes are measured against {outlook.baseline_name}." if change else NO_BASELINE
        notes = [*scenario.record.notes, *run.notes_on(scenario)] if scenario.record else []
        return cls(after, tiles, basis, notes)


def outlook_figures(bands: Bands, x_range: Range1d, height: int) -> tuple[dict[str, Series], dict[str, str]]:
    """`band_figures` of an outlook's bands, and their key."""
    drawn, key = band_figures(bands, x_range, height), dict(BAND_KEY)
    if np.isnan(bands.columns["observed"]).all():
        del key["Observed"]
    if "before" in bands.columns:
        for series in drawn.values():
            series.line("before", palette.TRUTH, line_width=1)
        key["The baseline's median"] = palette.TRUTH
    return drawn, key
