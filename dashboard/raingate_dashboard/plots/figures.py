"""The house style of a figure. The page's theme sets the colours of its text, axes and background."""

from typing import Any

import panel as pn
from bokeh import plotting
from bokeh.models import BasicTickFormatter, CustomJSTickFormatter, LayoutDOM, LogAxis, PlainText, Selection


def figure(x_label: str = "", y_label: str = "", height: int = 260, **options: Any) -> plotting.figure:
    """As wide as its container. Labels are plain text, so they may hold users' names. Options are Bokeh's."""
    style = {"tools": "box_zoom,reset,save", "toolbar_location": "right", "sizing_mode": "stretch_width"}
    plot = plotting.figure(height=height, outline_line_color=None, margin=0, **style | options)
    plot.toolbar.update(logo=None, autohide=True)
    for axes, label in ((plot.xaxis, x_label), (plot.yaxis, y_label)):
        for axis in axes:
            axis.axis_label = PlainText(label) if label else None
            if isinstance(axis, LogAxis):
                axis.formatter = CustomJSTickFormatter(code="return `${Number(tick.toPrecision(3))}`")
            elif isinstance(axis.formatter, BasicTickFormatter):
                axis.formatter.update(power_limit_high=7, power_limit_low=-5)
    return plot


def legend_above(plot: plotting.figure) -> None:
    """Move the legend out of the way of the data."""
    legend = plot.legend[0]
    legend.update(orientation="horizontal", location="top_left", click_policy="hide", margin=0, padding=2)
    plot.add_layout(legend, "above")


def pane(plot: LayoutDOM) -> pn.pane.Bokeh:
    """Show a finished figure. Of its state only selections go back to the server, which makes updates far cheaper."""
    for model in plot.references():
        if not isinstance(model, Selection):
            model.syncable = False
    return pn.pane.Bokeh(plot, sizing_mode="stretch_width", margin=0, styles={"min-width": "0"})
