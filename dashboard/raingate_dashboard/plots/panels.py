"""Many small panels on one figure, a unit square each, with their axes drawn by hand."""

from typing import Any

import numpy as np
from bokeh import plotting
from bokeh.models import Range1d

from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure

GRID = f"{palette.OBSERVED}40"
# For a text glyph whose source has the columns x, y, text and align.
LETTERING: dict[str, Any] = {"text_align": "align", "text_baseline": "middle", "text_color": palette.OBSERVED}
LETTERING |= {"x": "x", "y": "y", "text": "text", "text_font": {"value": "Roboto"}, "text_font_size": "12px"}


def panel_figure(across: int, rows: int, height: int) -> plotting.figure:
    """The first panel spans 0 to 1 across, and 0 to -1 down."""
    bare: dict[str, Any] = {"x_axis_type": None, "y_axis_type": None, "min_border": 0, "tools": "save"}
    return figure(height=height, x_range=Range1d(0, across), y_range=Range1d(-rows, 0), **bare)


def round_ticks(low: float, high: float) -> Array:
    """Two to five round numbers between the two."""
    power = 10 ** np.floor(np.log10((high - low) / 2))
    step = max(size * power for size in (1, 2, 5) if size * power <= (high - low) / 2 or size == 1)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0


def tick_text(tick: float) -> str:
    return f"{tick:.6g}".replace("-", "−")


def place(values: Array | list[float], extent: tuple[float, float], span: Array) -> Array:
    """Where values fall in a span of the figure."""
    return np.interp(values, extent, span).astype(np.float32)
