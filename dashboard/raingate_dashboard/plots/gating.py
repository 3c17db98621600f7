"""Which expert speaks when."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from scipy.special import ndtri

from raingate.catchment import CatchmentRun, describe, true_gate
from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import Flows
from raingate_dashboard.plots.house import (
    DASHED,
    MOST_DOTS,
    Figure,
    band,
    boxes,
    dots,
    framed,
    line,
    named_rows,
    per_cent,
    rule,
)
from raingate_dashboard.plots.series import Rows, one_above_another, opening_rows, positions, rain_strip, through_time
from raingate_dashboard.plots.units import Unit


def shares(index: pd.Index, chances: Array, y_label: str, rows: Rows | None, truth: Array | None = None) -> hv.Overlay:
    """Probabilities that sum to 1, stacked through time with expert 1 at the bottom."""
    x = index.to_numpy()
    tops = np.nan_to_num(np.cumsum([0 * chances[0], *chances], axis=0))  # a day without flow stays blank
    layers = [band(x, tops[k], tops[k + 1], palette.expert_colour(k), alpha=0.85) for k in range(len(chances))]
    tips = {"When": x} | {f"Expert {k}": chance for k, chance in enumerate(chances, 1)}
    layers.append(line(x, tops[1], palette.OBSERVED, tips=tips, alpha=0))
    if truth is not None:
        layers.append(line(x, truth, palette.TRUE_GATE, "True gate (dashed)", **DASHED))
    return through_time(index, layers, y_label, 150, rows, ylim=(0, 1), yticks=[0, 0.5, 1], yformatter=per_cent())


def hydrographs(run: CatchmentRun, unit: Unit, rows: Rows | None, **options: Any) -> hv.Overlay:
    flows = Flows(run.prediction.index, run.prediction.observed, unit, log=False)
    named = dict(zip(run.model.expert_labels, run.breakdown.flow, strict=True))
    layers = [
        line(flows.x, flows(flow), palette.expert_colour(k), label, None if k else flows.tips(named))
        for k, (label, flow) in enumerate(named.items())
    ]
    return flows.figure(layers, 260, rows, **options)


def experts(run: CatchmentRun, unit: Unit) -> Figure:
    """Each expert's hydrograph above the gate or, for a single expert, above its stores."""
    parts = run.breakdown
    index = run.prediction.index
    rows = opening_rows(index, run.prediction.period)
    figures = [rain_strip(index, run.model.forcing.precip, rows), hydrographs(run, unit, rows)]
    if len(parts.flow) > 1:
        figures.append(shares(index, parts.gate, "Gate", rows, true_gate(run.record)))
        figures.append(shares(index, parts.responsibility, "Responsibility", rows))
    else:
        soil = line(index, parts.soil[0], palette.BAND, "Soil stores")
        routing = line(index, parts.routing[0], palette.RAIN, "Routing stores (dashed)", **DASHED)
        figures.append(through_time(index, [soil, routing], "Stored (mm)", 170, rows))
    return one_above_another(figures)


def brushed_days(run: CatchmentRun, unit: Unit) -> list[Figure]:
    """Drag across the hydrograph to see those rows' gate and residuals. It needs a live page or notebook."""
    prediction = run.prediction
    rows = opening_rows(prediction.index, prediction.period)
    above = hydrographs(run, unit, rows, drag="xbox_select")
    x = positions(prediction.index)
    scores = ndtri(prediction.pit().clip(1e-6, 1 - 1e-6))

    def chosen(boundsx: Any) -> Array:
        start, end = sorted(positions(np.array(boundsx))) if boundsx else x[list(rows)]
        found = np.flatnonzero((x >= start) & (x <= end))
        return found[:: len(found) // MOST_DOTS + 1]

    def residuals(boundsx: Any) -> hv.Overlay:
        days = chosen(boundsx)
        layers = dots(unit.factor * prediction.mean()[days], scores[days], palette.BAND), rule(hv.HLine, 0)
        return framed(layers, f"Predicted flow ({unit.name})", "Residual (standard deviations)", ylim=(-5, 5))

    def gate(boundsx: Any) -> hv.Overlay:
        days = chosen(boundsx)
        flow = unit.factor * prediction.mean()[days]
        layers = [dots(flow, chance[days], palette.expert_colour(k)) for k, chance in enumerate(run.breakdown.gate)]
        return framed(layers, f"Predicted flow ({unit.name})", "Gate", ylim=(-0.03, 1.03), yformatter=per_cent())

    brush = hv.streams.BoundsX(source=above.get(0))
    views = [residuals, gate] if len(run.model.experts) > 1 else [residuals]
    return [above, *(hv.DynamicMap(view, streams=[brush]).opts(framewise=True) for view in views)]


def against_predictors(run: CatchmentRun) -> list[hv.Overlay]:
    """For each of the gate's predictors, a dot for each day and expert."""
    parts = run.breakdown
    truth = true_gate(run.record)
    some = slice(None, None, len(parts.predictors) // MOST_DOTS + 1)
    figures = []
    for term, values in parts.predictors.items():
        x = values.to_numpy()[some]
        layers = [dots(x, chance[some], palette.expert_colour(k), alpha=0.4) for k, chance in enumerate(parts.gate)]
        if truth is not None and term == "rain15":
            layers.append(line(np.sort(x), truth[some][np.argsort(x)], palette.TRUTH, "True gate", **DASHED))
        figures.append(
            framed(layers, describe(term), "Gate probability", 240, ylim=(-0.03, 1.03), yformatter=per_cent())
        )
    return figures


def by_condition(conditions: pd.DataFrame) -> hv.Overlay:
    """From `raingate.catchment.criticism.conditions`: a stacked bar for each kind of day."""
    kinds = [kind.capitalize() for kind in conditions["condition"].unique()]
    y = np.arange(len(kinds))
    left = np.zeros(len(kinds))
    layers = []
    for k, (label, rows) in enumerate(conditions.groupby("expert", sort=False)):
        right = left + rows["gate"].to_numpy()
        layers.append(boxes((left, y - 0.35, right, y + 0.35), palette.expert_colour(k), label))
        left = right
    return framed(layers, "Mean gate probability", "", 220, xlim=(0, 1.02), xformatter=per_cent(), **named_rows(kinds))
