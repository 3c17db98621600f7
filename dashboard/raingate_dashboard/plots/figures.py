"""The house style of a Bokeh figure, whoever made it. The page's theme sets the colours of its text and axes."""

from typing import Any

from bokeh import plotting
from bokeh.models import (
    BasicTickFormatter,
    CustomJSTicker,
    CustomJSTickFormatter,
    FixedTicker,
    LogAxis,
    NoOverlap,
    PlainText,
)

# Bokeh's own ticks are evenly spaced in value when under two decades are in view, so they crowd at the top.
_LOG_TICKS = """
const low = Math.log10(cb_data.start), high = Math.log10(cb_data.end), span = high - low, ticks = []
if (!(span > 0 && span < 600)) return []
const steps = span < 0.7 ? [1, 1.5, 2, 3, 4, 5, 6, 8] : span < 2.2 ? [1, 2, 5] : span < 3.2 ? [1, 3] : [1]
for (let power = Math.floor(low); power <= high; power += Math.ceil(span / 8))
  ticks.push(...steps.map((step) => step * 10 ** power).filter((tick) => tick >= cb_data.start && tick <= cb_data.end))
return ticks.length > 1 ? ticks : [0.25, 0.75].map((share) => Number((10 ** (low + share * span)).toPrecision(3)))
"""


def restyle(plot: plotting.figure) -> None:
    """Labels become plain text, so they may hold users' names."""
    plot.update(outline_line_color=None, margin=0)
    plot.toolbar.update(logo=None, autohide=True)
    for axis in plot.xaxis:
        if not axis.major_label_overrides:
            axis.major_label_policy = NoOverlap(min_distance=8)
    for axis in plot.axis:
        if isinstance(axis.axis_label, str):
            axis.axis_label = PlainText(axis.axis_label) if axis.axis_label else None
        axis.major_label_overrides = {tick: PlainText(str(text)) for tick, text in axis.major_label_overrides.items()}
        if isinstance(axis, LogAxis):
            axis.ticker = axis.ticker if isinstance(axis.ticker, FixedTicker) else CustomJSTicker(major_code=_LOG_TICKS)
            axis.formatter = CustomJSTickFormatter(code="return `${Number(tick.toPrecision(3))}`")
        elif isinstance(axis.formatter, BasicTickFormatter):
            axis.formatter.update(power_limit_high=7, power_limit_low=-5)


def figure(x_label: str = "", y_label: str = "", height: int = 260, **options: Any) -> plotting.figure:
    """For what changes several times a second. It is as wide as its container, and its options are Bokeh's."""
    style = {"tools": "box_zoom,reset,save", "toolbar_location": "right", "sizing_mode": "stretch_width"}
    plot = plotting.figure(height=height, x_axis_label=x_label, y_axis_label=y_label, **style | options)
    restyle(plot)
    return plot
