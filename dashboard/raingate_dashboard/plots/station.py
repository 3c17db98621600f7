"""Figures for station models: what the networks learned, and single distributions."""

from collections.abc import Callable

import holoviews as hv
import numpy as np
import pandas as pd

from raingate.data import with_unit
from raingate.numerics import Array
from raingate.prediction import Prediction
from raingate.station import DAY, YEAR, StationRun, explain, true_band
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import band_layers, bands
from raingate_dashboard.plots.calibration import diagonal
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
    segments,
)
from raingate_dashboard.plots.series import Rows, one_above_another, opening_rows, through_time
from raingate_dashboard.plots.units import Unit

TRUE_BAND = "True median and 90% band (dashed)"


def response(run: StationRun, table: pd.DataFrame) -> hv.Overlay:
    """The band against one predictor, from `explain.response`."""
    name = str(table.index.name)
    x = table.index.to_numpy()
    feature = run.model.features[explain.predictors(run.model)[name][0]]
    cycles = {YEAR: "Day of the year", DAY: "Hour"}
    x_label = cycles[name] if feature.is_cycle else with_unit(name, run.record.columns[feature.source].unit)
    layers = band_layers(x, table)
    if len(run.model.features) == 1:
        some = slice(None, None, len(run.fitted_table) // MOST_DOTS + 1)
        observed = run.prediction.observed[run.fitted_rows]
        layers.append(dots(run.fitted_table[some, 0], observed[some], palette.OBSERVED, "Observed"))
    if (truth := true_band(run.record, run.settings.target, x)) is not None:
        layers += [line(x, y, palette.TRUTH, "" if k else TRUE_BAND, **DASHED) for k, y in enumerate(truth)]
    return framed(layers, x_label, Unit.of(run.prediction).label, 320, xlim=(x[0], x[-1]))


def importance(survival: pd.DataFrame) -> hv.Overlay:
    y = np.arange(len(survival))
    bars = boxes((0.0, y - 0.35, survival["importance"].clip(lower=0), y + 0.35), palette.BAND)
    names = [f"{name} · {share:.0%}" for name, share in survival["survived"].items()]
    return framed([bars], "Rise in NLPD when shuffled", "", 70 + 20 * len(y), **named_rows(names))


def chances(
    prediction: Prediction, threshold: float, chance: Array, rows: Rows, picked: Callable[..., object]
) -> Figure:
    """The bands above the chance of passing a threshold. ``picked`` hears the x and y of a click."""
    x = prediction.index.to_numpy()
    level = rule(hv.HLine, threshold, palette.TRUTH, "Threshold, and the chance above it")
    above = bands(prediction, Unit.of(prediction), rows=rows, extra=[level], height=240)
    layers = band(x, 0.0, chance, palette.TRUTH), line(x, chance, palette.TRUTH, tips={"When": x, "Chance": chance})
    below = through_time(prediction.index, layers, "Chance above it", 150, rows, ylim=(0, 1), yformatter=per_cent())
    for figure in (above, below):
        hv.streams.SingleTap(source=figure.get(0)).add_subscriber(picked)
    return one_above_another([above, below])


def density(values: pd.Series, threshold: float, observed: float, x_label: str) -> hv.Overlay:
    x = values.index.to_numpy()
    y = values.to_numpy()
    top = min(y.max(), 2 * y[x > x[0] + 0.02 * np.ptp(x)].max() or np.inf)  # drizzle can have an endless density
    layers = [
        band(x, 0.0, y),
        line(x, y, palette.BAND, line_width=2),
        rule(hv.VLine, threshold, palette.TRUTH, "Threshold"),
    ]
    if not np.isnan(observed):
        layers.append(rule(hv.VLine, observed, palette.OBSERVED, f"Observed: {observed:.3g}", line_dash="solid"))
    return framed(layers, x_label, "Probability density", 250, ylim=(0, 1.08 * top))


def reliability(table: pd.DataFrame) -> hv.Overlay:
    """From `diagnostics.reliability`."""
    top = np.clip(1.15 * table[["forecast", "observed"]].max(axis=None), 0.05, 1.0)
    x = table["forecast"]
    ranges = segments((x, table["low"], x, table["high"]), palette.BAND, alpha=0.6)
    layers = diagonal(), ranges, dots(x, table["observed"], palette.BAND, size=7)
    axes = {
        "xlim": (0, 1.03 * top),
        "ylim": (-0.02 * top, 1.03 * top),
        "xformatter": per_cent(),
        "yformatter": per_cent(),
    }
    return framed(layers, "Predicted chance", "How often it happened", 250, **axes)


def with_novelty(figure: hv.Overlay, prediction: Prediction, distance: pd.Series) -> Figure:
    """Under the bands, how far each row's predictors lie outside their fitted range."""
    label = "How far a predictor lies outside its fitted range"
    layers = (
        band(distance.index, 0.0, distance, palette.TRUTH, label, 0.8),
        line(distance.index, distance, palette.TRUTH),
    )
    rows = opening_rows(prediction.index, prediction.period)
    strip = through_time(prediction.index, layers, "Outside (sd)", 130, rows, ylim=(0, distance.max()), yticks=3)
    return one_above_another([figure, strip])


def pruning(surviving: Array, kept: float) -> hv.Overlay:
    """From the weights that each network has after each round, (rounds, networks)."""
    rounds = np.arange(1, len(surviving) + 1)
    layers = [*(line(rounds, counts, palette.BAND, alpha=0.7) for counts in surviving.T), rule(hv.HLine, kept)]
    return framed(layers, "Round of training", "Surviving weights", 200, ylim=(0, None))
