"""Pictures of parameter draws."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.layouts import gridplot
from bokeh.models import ColumnDataSource, GridPlot, HoverTool, Span
from markupsafe import Markup

from raingate.catchment import CatchmentModel
from raingate.experts import ModelParameter
from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure
from raingate_dashboard.ui import text

TRUE_VALUE = {"line_color": palette.TRUTH, "line_dash": "dashed", "line_width": 2}
_PAIR_POINTS = 1500
_SPARK_BINS = 48


def _expert_of(model: CatchmentModel, owner: str) -> int | None:
    return next((k for k in range(len(model.experts)) if model.expert_owner(k) == owner), None)


def owner_colour(model: CatchmentModel, owner: str) -> str:
    expert = _expert_of(model, owner)
    return palette.BAND if expert is None else palette.expert_colour(expert)


def owner_title(model: CatchmentModel, owner: str) -> str:
    """Whose parameters these are."""
    expert = _expert_of(model, owner)
    if expert is not None:
        return model.expert_labels[expert] if owner else model.experts[0].title
    return owner.capitalize().replace("Gate", "Gate ").strip() or "Errors"


def owner_heading(model: CatchmentModel, owner: str) -> Markup:
    return text.swatch(owner_colour(model, owner), owner_title(model, owner))


def label(unknown: ModelParameter) -> str:
    return f"{unknown.name} ({unknown.parameter.unit})" if unknown.parameter.unit else unknown.name


def sparkline(prior: Array, posterior: Array, colour: str, log: bool, truth: float | None = None) -> Markup:
    """The prior in grey behind the posterior, each scaled to its own peak. It is SVG, so fifty cost nothing."""
    scale = np.log if log else np.asarray
    low, high = np.quantile(scale(np.concatenate([prior, posterior])), [0.001, 0.999])
    shapes = []
    for values, fill, bins in ((prior, f"{palette.OBSERVED}40", _SPARK_BINS // 4), (posterior, colour, _SPARK_BINS)):
        counts = np.histogram(np.clip(scale(values), low, high), bins, (low, high))[0]
        steps = "".join(f"V{30 - 28 * count / counts.max():.1f}h{144 / bins:g}" for count in counts)
        shapes.append(f"<path d='M0 30{steps}V30z' fill='{fill}'/>")
    if truth is not None:
        x = 144 * (scale(truth) - low) / (high - low)
        shapes.append(f"<path d='M{x:.1f} 0V30' stroke='{palette.TRUTH}' stroke-dasharray='3 2' stroke-width='1.5'/>")
    return Markup(f"<svg width='144' height='30' style='display:block'>{''.join(shapes)}</svg>")


def pair_plot(draws: pd.DataFrame, labels: Mapping[str, str], truth: Mapping[str, float]) -> GridPlot:
    """Each pair of columns. Points selected in one panel light up in all."""
    names = list(draws)
    shown = draws.iloc[:: max(1, len(draws) // _PAIR_POINTS)]
    source = ColumnDataSource({f"p{i}": shown[name].to_numpy(np.float32) for i, name in enumerate(names)})
    rows = []
    for i in range(1, len(names)):
        cells: list[plotting.figure | None] = [None] * (len(names) - 1)
        for j in range(i):
            last = i == len(names) - 1
            x_label, y_label = labels[names[j]] if last else "", "" if j else labels[names[i]]
            plot = cells[j] = figure(x_label, y_label, 230 if last else 200, tools="box_select,reset,save")
            plot.scatter(f"p{j}", f"p{i}", source=source, size=3, color=palette.BAND, alpha=0.35, line_color=None)
            plot.axis.ticker.desired_num_ticks = 3
            if names[i] in truth and names[j] in truth:
                plot.scatter(
                    [truth[names[j]]], [truth[names[i]]], marker="x", size=14, line_width=3, color=palette.TRUTH
                )
        rows.append(cells)
    return gridplot(rows, sizing_mode="stretch_width", toolbar_location="right", toolbar_options={"logo": None})


def chain_autocorrelation(table: pd.DataFrame, colours: Sequence[str]) -> plotting.figure:
    """A line for each column, against the index of lags."""
    plot = figure("Lag (sweeps)", "Autocorrelation of the chains", 320)
    lines = {"xs": [table.index.to_numpy()] * table.shape[1], "ys": list(table.to_numpy().T)}
    source = ColumnDataSource(lines | {"colour": list(colours), "parameter": list(table)})
    plot.multi_line("xs", "ys", source=source, color="colour", alpha=0.7, line_width=1.5, hover_line_width=4)
    plot.add_layout(Span(location=0, dimension="width", line_color=palette.OBSERVED))
    plot.add_tools(HoverTool(tooltips=[("Parameter", "@parameter")], visible=False))
    return plot
