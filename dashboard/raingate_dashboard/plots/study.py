"""Skill across many catchments. The tables are rows of a batch's summary."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, NumeralTickFormatter, PlainText, TapTool

from raingate_dashboard.plots.figures import figure

MOST_NAMED = 40
_LONGEST_NAME = 26
_EFFICIENCY_FLOOR = -1.0  # a few hopeless fits would squeeze the rest into a corner


def _placed(rows: pd.DataFrame, score: str) -> pd.Series:
    return rows[score].clip(lower=_EFFICIENCY_FLOOR) if score in ("nse", "kge") else rows[score]


def skill_by_catchment(
    rows: pd.DataFrame, score: str, label: str, colours: Mapping[str, str], picked: Callable[[int], object]
) -> plotting.figure:
    """A dot for each run, hollow if it did not converge. ``picked`` hears the index label of a row that is clicked."""
    order = rows.groupby("catchment")[score].median().sort_values(ascending=score in ("crps", "nlpd")).index
    named, colour = len(order) <= MOST_NAMED, rows["model"].map(colours)
    y_label, height = ("", max(260, 70 + 22 * len(order))) if named else ("Catchment, by rank", 520)
    plot = figure(label, y_label, height, y_range=(len(order) + 0.6, 0.4))
    if named:
        names = (name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in order)
        ticks = {place: PlainText(name) for place, name in enumerate(names, 1)}
        plot.yaxis.ticker = plot.ygrid.ticker = FixedTicker(ticks=list(ticks))
        plot.yaxis.major_label_overrides = ticks
    columns = {"x": _placed(rows, score), "y": order.get_indexer(rows["catchment"]) + 1, "colour": colour}
    columns |= {"score": rows[score], "catchment": rows["catchment"], "model": rows["model"]}
    columns["fill"] = np.where(rows["converged"].eq(True), 0.8, 0.0)
    source = ColumnDataSource({name: np.asarray(values).tolist() for name, values in columns.items()})
    style = {"color": "colour", "fill_alpha": "fill", "line_width": 1.5, "size": 11 if named else 6}
    dots = plot.scatter("x", "y", source=source, **style)
    dots.nonselection_glyph = None
    tips = [("Catchment", "@catchment"), ("Model", "@model"), (label, "@score{0.000}")]
    plot.add_tools(HoverTool(tooltips=tips, visible=False, limit=3), TapTool(visible=False))

    def clicked(attribute: str, old: list[int], new: list[int]) -> None:
        if len(new):
            source.selected.indices = []  # so that the same dot can be clicked again
            picked(rows.index[new[0]])

    source.selected.on_change("indices", clicked)
    return plot


def skill_distribution(rows: pd.DataFrame, score: str, label: str, colours: Mapping[str, str]) -> plotting.figure:
    """Each model's cumulative distribution over the catchments."""
    plot = figure(label, "Catchments at or below", 260, y_range=(0, 1.03))
    for model, own in rows.groupby("model"):
        x = np.sort(_placed(own, score).to_numpy())
        shares = np.arange(len(x) + 1) / len(x)
        plot.step(np.append(x[0], x), shares, mode="after", color=colours[model], line_width=2.5)
    plot.yaxis.formatter = NumeralTickFormatter(format="0%")
    return plot
