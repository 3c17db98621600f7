"""Figures for the tables of `raingate.prediction.diagnostics`."""

import pandas as pd
from bokeh import plotting
from bokeh.models import NumeralTickFormatter, Span

from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure, legend_above

IDEAL = {"line_color": palette.OBSERVED, "line_dash": "dashed", "line_width": 1.5}


def pit_histogram(table: pd.DataFrame) -> plotting.figure:
    plot = figure("Where the observation fell in its prediction", "Relative frequency", x_range=(0, 1))
    plot.quad(table["left"] + 0.002, table["right"] - 0.002, table["density"], 0, color=palette.BAND, line_color=None)
    plot.add_layout(Span(location=1, dimension="width", **IDEAL))
    plot.y_range.start = 0
    return plot


def pit_qq(table: pd.DataFrame) -> plotting.figure:
    """The distribution function of the PIT: above the diagonal where the model predicts too much."""
    plot = figure("Predicted probability", "Share of observations below", x_range=(0, 1), y_range=(0, 1))
    plot.line([0, 1], [0, 1], **IDEAL)
    plot.line(table["pit"], table["uniform"], color=palette.BAND, line_width=2.5)
    return plot


def coverage(table: pd.DataFrame, x_label: str) -> plotting.figure:
    groups = [group.replace(" ", "\n").replace("–", "–\n") for group in table["group"]]
    plot = figure(x_label, "Observations inside", x_range=groups, y_range=(0, 1.02), tools="save")
    for level, alpha in ((90, 0.35), (50, 0.9)):
        style = {"color": palette.BAND, "fill_alpha": alpha, "line_color": None, "legend_label": f"{level}% band"}
        plot.vbar(groups, 0.6, list(table[f"coverage{level}"]), **style)
        plot.add_layout(Span(location=level / 100, dimension="width", **IDEAL))
    plot.yaxis.formatter = NumeralTickFormatter(format="0%")
    plot.xgrid.visible = False
    legend_above(plot)
    return plot


def autocorrelation(table: pd.DataFrame, step: str) -> plotting.figure:
    plot = figure(f"Lag ({step})", "Correlation of errors")
    chance = {"color": palette.OBSERVED, "alpha": 0.25, "legend_label": "Chance"}
    plot.varea(table["lag"], -table["limit"], table["limit"], **chance)
    plot.vbar(table["lag"], 0.6, table["observed"], color=palette.BAND, legend_label="Observed")
    plot.line(table["lag"], table["modelled"], color=palette.TRUTH, line_width=2, legend_label="Simulated")
    legend_above(plot)
    return plot


def duration_curve(table: pd.DataFrame, y_label: str) -> plotting.figure:
    """On a log axis, unless values can be negative."""
    values = table[["observed", "q05", "q50", "q95"]]
    log = (values["observed"] >= 0).all() and (values["observed"] > 0).any()
    if log:
        values = values.clip(lower=values["observed"][values["observed"] > 0].min() / 2)
    plot = figure("Share of the time exceeded", y_label, x_range=(0, 1), y_axis_type="log" if log else "linear")
    x = table["exceeded"]
    plot.varea(x, values["q05"], values["q95"], color=palette.BAND, alpha=0.3, legend_label="90% band")
    plot.line(x, values["q50"], color=palette.BAND, legend_label="Median")
    plot.line(x, values["observed"], color=palette.OBSERVED, line_width=2, legend_label="Observed")
    plot.xaxis.formatter = NumeralTickFormatter(format="0%")
    legend_above(plot)
    return plot
