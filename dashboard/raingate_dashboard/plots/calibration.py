"""Figures for the tables of `raingate.prediction.diagnostics`."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from raingate.data import DAY, step_name
from raingate.prediction import Prediction, diagnostics
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.house import DASHED, band, boxes, framed, line, per_cent, rule
from raingate_dashboard.plots.series import log_floor
from raingate_dashboard.plots.units import Unit

_TABLES = ("pit_histogram", "pit_qq", "coverage_by_range", "coverage_by_season", "autocorrelation", "duration_curve")


def diagonal() -> hv.Curve:
    return line([0.0, 1.0], [0.0, 1.0], palette.OBSERVED, **DASHED)


def pit_histogram(table: pd.DataFrame) -> hv.Overlay:
    bars = boxes((table["left"] + 0.002, 0.0, table["right"] - 0.002, table["density"]), palette.BAND)
    limits: dict[str, Any] = {"xlim": (0, 1), "ylim": (0, 1.08 * table["density"].max())}
    return framed(
        [bars, rule(hv.HLine, 1)], "Where the observation fell in its prediction", "Relative frequency", **limits
    )


def pit_qq(table: pd.DataFrame) -> hv.Overlay:
    """The distribution function of the PIT: above the diagonal where the model predicts too much."""
    layers = diagonal(), line(table["pit"], table["uniform"], palette.BAND, line_width=2.5)
    return framed(layers, "Predicted probability", "Share of observations below", xlim=(0, 1), ylim=(0, 1))


def coverage(table: pd.DataFrame, x_label: str) -> hv.Overlay:
    x = np.arange(len(table))
    layers = []
    for level, alpha in ((90, 0.35), (50, 0.9)):
        layers.append(
            boxes((x - 0.3, 0.0, x + 0.3, table[f"coverage{level}"]), palette.BAND, f"{level}% band", alpha=alpha)
        )
        layers.append(rule(hv.HLine, level / 100))
    ticks = [(place, group.replace(" ", "\n").replace("–", "–\n")) for place, group in enumerate(table["group"])]
    return framed(layers, x_label, "Observations inside", ylim=(0, 1.02), xticks=ticks, yformatter=per_cent())


def autocorrelation(table: pd.DataFrame, step: float) -> hv.Overlay:
    lag = table["lag"]
    layers = [
        band(lag, -table["limit"], table["limit"], palette.OBSERVED, "Chance"),
        boxes((lag - 0.3, 0.0, lag + 0.3, table["observed"]), palette.BAND, "Observed"),
        line(lag, table["modelled"], palette.TRUTH, "Simulated", line_width=2),
    ]
    return framed(
        layers, "Lag (days)" if step == 1 else f"Lag ({step_name(step * DAY)} steps)", "Correlation of errors"
    )


def duration_curve(table: pd.DataFrame, unit: Unit) -> hv.Overlay:
    """On a log axis, unless values can be negative."""
    values = unit.factor * table[["observed", "q05", "q50", "q95"]]
    floor = log_floor(values["observed"].to_numpy())
    values = values.clip(lower=floor)
    x = table["exceeded"]
    layers = [
        band(x, values["q05"], values["q95"], label="90% band"),
        line(x, values["q50"], palette.BAND, "Median"),
        line(x, values["observed"], palette.OBSERVED, "Observed", line_width=2),
    ]
    return framed(
        layers, "Share of the time exceeded", unit.label, xlim=(0, 1), logy=bool(floor), xformatter=per_cent()
    )


class Check(NamedTuple):
    title: str
    figure: hv.Overlay
    lead: str  # how to read it


def check_tables(prediction: Prediction) -> dict[str, pd.DataFrame]:
    return {name: getattr(diagnostics, name)(prediction) for name in _TABLES}


def checks(tables: dict[str, pd.DataFrame], unit: Unit, step: float) -> list[Check]:
    """From `check_tables` of a prediction whose rows are ``step`` days apart."""
    return [
        Check(
            "PIT histogram",
            pit_histogram(tables["pit_histogram"]),
            "Flat is right. A U means bands too narrow, a hump too wide, and a tall left side predictions too high.",
        ),
        Check(
            "PIT quantile plot",
            pit_qq(tables["pit_qq"]),
            "On the diagonal is right. Above it the model predicts too much, and below it too little.",
        ),
        Check(
            "Duration curve",
            duration_curve(tables["duration_curve"], unit),
            "The observed curve should lie inside the band of simulated series.",
        ),
        Check(
            "Coverage from low to high",
            coverage(tables["coverage_by_range"], "Predicted value"),
            "Each bar should reach its dashed line, at low and high values alike.",
        ),
        Check(
            "Coverage by season",
            coverage(tables["coverage_by_season"], "Months"),
            "A short bar marks a time of year when the model is too sure of itself.",
        ),
        Check(
            "Persistence of errors",
            autocorrelation(tables["autocorrelation"], step),
            "Errors linger. Simulated series should linger in the same way.",
        ),
    ]
