"""The house style of a figure. The page's theme sets the colours of its text, axes and background."""

from typing import Any

from bokeh import plotting
from bokeh.models import BasicTickFormatter, CustomJSTicker, CustomJSTickFormatter, LogAxis, PlainText

# Bokeh's own ticks are evenly spaced in value when under two decades are in view, so they crowd at the top.
_LOG_TICKS = """
const low = Math.log10(cb_data.start), high = Math.log10(cb_data.end), span = high - low, ticks = []
if (!(span > 0 && span < 600)) return []
const steps = span < 0.7 ? [1, 1.5, 2, 3, 4, 5, 6, 8] : span < 2.2 ? [1, 2, 5] : span < 3.2 ? [1, 3] : [1]
for (let power = Math.floor(low); power <= high; power += Math.ceil(span / 8))
  ticks.push(...steps.map((step) => step * 10 ** power).filter((tick) => tick >= cb_data.start && tick <= cb_data.end))
return ticks.length > 1 ? ticks : [0.25, 0.75].map((share) => Number((10 ** (low + share * span)).toPrecision(3)))
"""


def figure(x_label: str = "", y_label: str = "", height: int = 260, **options: Any) -> plotting.figure:
    """As wide as its container. Labels are plain text, so they may hold users' names. Options are Bokeh's."""
    style = {"tools": "box_zoom,reset,save", "toolbar_location": "right", "sizing_mode": "stretch_width"}
    plot = plotting.figure(height=height, outline_line_color=None, margin=0, **style | options)
    plot.toolbar.update(logo=None, autohide=True)
    for axes, label in ((plot.xaxis, x_label), (plot.yaxis, y_label)):
        for axis in axes:
            axis.axis_label = PlainText(label) if label else None
            if isinstance(axis, LogAxis):
                axis.ticker = CustomJSTicker(major_code=_LOG_TICKS)
                axis.formatter = CustomJSTickFormatter(code="return `${Number(tick.toPrecision(3))}`")
            elif isinstance(axis.formatter, BasicTickFormatter):
                axis.formatter.update(power_limit_high=7, power_limit_low=-5)
    return plot


def legend_above(plot: plotting.figure) -> None:
    """Move the legend out of the way of the data."""
    legend = plot.legend[0]
    legend.update(orientation="horizontal", location="top_left", click_policy="hide", margin=0, padding=2)
    plot.add_layout(legend, "above")
