"""Predictive bands through time."""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import holoviews as hv
import numpy as np
import pandas as pd

from raingate.numerics import Array
from raingate.prediction import Prediction
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.house import Figure, band, dots, line
from raingate_dashboard.plots.series import (
    Rows,
    log_floor,
    one_above_another,
    opening_rows,
    period_shades,
    rain_strip,
    through_time,
)
from raingate_dashboard.plots.units import Unit

QUANTILES = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
GLUE = palette.expert_colour(0)  # it is the first expert that GLUE runs

_QUICK_ROWS = 5000
_worked_out: WeakKeyDictionary[Prediction, dict[str, Array]] = WeakKeyDictionary()  # visitors share a run's bands


def quantiles(prediction: Prediction) -> dict[str, Array]:
    """The slow part of a plot, which a page works out off the event loop."""
    if prediction not in _worked_out:
        _worked_out[prediction] = dict(zip(QUANTILES, prediction.quantiles(list(QUANTILES.values())), strict=True))
    return _worked_out[prediction]


def is_slow(prediction: Prediction) -> bool:
    return len(prediction) > _QUICK_ROWS and prediction not in _worked_out


def band_layers(x: Any, columns: Mapping[str, Any], tips: dict[str, Any] | None = None) -> list[Any]:
    return [
        band(x, columns["q05"], columns["q95"], label="90% band"),
        band(x, columns["q25"], columns["q75"], label="50% band", alpha=0.45),
        line(x, columns["q50"], palette.BAND, "Median", tips),
    ]


class Flows:
    """Puts series on one axis: in a unit and, if the axis is logarithmic, with zeros at its floor."""

    def __init__(self, index: pd.Index, observed: Array, unit: Unit, log: bool, typical: Array | None = None) -> None:
        self.index = index
        self.x = index.to_numpy()
        self.unit = unit
        self.observed = observed
        self.floor = log_floor(unit.factor * np.append(observed, [] if typical is None else typical)) if log else None

    def __call__(self, values: Any) -> Array:
        return np.maximum(self.unit.factor * np.asarray(values), self.floor or -np.inf)

    def tips(self, series: Mapping[str, Array]) -> dict[str, Any]:
        named = {"Observed": self.observed, **series}
        return {"When": self.x} | {name: self.unit.factor * values for name, values in named.items()}

    def figure(self, layers: Sequence[Any], height: int, rows: Rows | None, **options: Any) -> hv.Overlay:
        seen = (
            [] if np.isnan(self.observed).all() else [dots(self.x, self(self.observed), palette.OBSERVED, "Observed")]
        )
        return through_time(
            self.index, [*layers, *seen], self.unit.label, height, rows, logy=bool(self.floor), **options
        )


def bands(
    prediction: Prediction,
    unit: Unit,
    *,
    log: bool = False,
    rows: Rows | None = None,
    rain: Array | None = None,
    inner: Array | None = None,
    baseline: Prediction | None = None,
    extra: Sequence[Any] = (),
    height: int = 360,
    drag: str = "xpan",
) -> Figure:
    """``inner`` is the band from the parameters alone, and ``baseline`` a prediction to set beside this one."""
    columns = quantiles(prediction)
    flows = Flows(prediction.index, prediction.observed, unit, log, columns["q50"])
    rows = rows or opening_rows(prediction.index, prediction.period)
    tips = flows.tips({"95%": columns["q95"], "Median": columns["q50"], "5%": columns["q05"]})
    layers = band_layers(flows.x, {name: flows(values) for name, values in columns.items()}, tips)
    if inner is not None:
        low, high = flows(inner)
        layers.append(band(flows.x, low, high, palette.TRUTH, "90% band from parameters alone", 0.7))
    if baseline is not None and baseline.index.equals(prediction.index):
        layers.append(line(flows.x, flows(quantiles(baseline)["q50"]), palette.TRUTH, "The baseline's median"))
    layers += [*extra, *period_shades(prediction.index, prediction.period)]
    figure = flows.figure(layers, height, rows, drag=drag)
    return figure if rain is None else one_above_another([rain_strip(prediction.index, rain, rows), figure])


def nested_bands(table: pd.DataFrame, shown: Mapping[str, tuple[str, str, float]], unit: Unit) -> hv.Overlay:
    """From a table with observed, period, and a q05 and q95 for each prefix in ``shown``: label, colour and alpha."""
    flows = Flows(table.index, table["observed"].to_numpy(), unit, log=True)
    layers = [
        band(flows.x, flows(table[f"{prefix}q05"]), flows(table[f"{prefix}q95"]), colour, label, alpha)
        for prefix, (label, colour, alpha) in shown.items()
    ]
    return flows.figure(layers, 340, opening_rows(table.index, table["period"].to_numpy()))
