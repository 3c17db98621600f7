"""GLUE's dotty plots. All the panels are drawn on one figure, since a figure apiece is slow to open."""

from collections.abc import Container, Mapping

import numpy as np
import pandas as pd
from bokeh import plotting

from raingate_dashboard.plots import palette
from raingate_dashboard.plots.panels import GRID, LETTERING, panel_figure, place, round_ticks, tick_text
from raingate_dashboard.plots.posterior import TRUE_VALUE

GLUE = palette.expert_colour(0)  # it is the first expert that GLUE runs
_DOTS, _ACROSS, _PANEL_PIXELS = 1000, 3, 180
_WIDTH, _HEIGHT = (0.14, 0.95), (0.26, 0.92)  # within a panel


def _log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    ticks = 10.0 ** np.arange(np.ceil(low), high) if high - low >= 2 else round_ticks(10**low, 10**high)
    if 1 <= high - low < 2:
        ticks = np.outer(10.0 ** np.arange(np.floor(low), high), [1, 3]).ravel()
    return [(float(np.log10(tick)), tick_text(tick)) for tick in ticks if 10**low <= tick <= 10**high]


def dotty_figure(
    samples: pd.DataFrame, labels: Mapping[str, str], logarithmic: Container[str], threshold: float
) -> plotting.figure:
    """NSE against each parameter in ``labels``."""
    extent, rows = (min(0.0, threshold - 0.3), 1.0), -(-len(labels) // _ACROSS)
    shown = samples[samples["nse"] > extent[0]][:_DOTS]
    plot = panel_figure(_ACROSS, rows, rows * _PANEL_PIXELS)
    dots, lines, limits, words = [], [], [], []
    for panel, (name, label) in enumerate(labels.items()):
        along, up = np.add(_WIDTH, panel % _ACROSS), np.add(_HEIGHT, -(panel // _ACROSS) - 1)
        values = np.log10(shown[name].to_numpy()) if name in logarithmic else shown[name].to_numpy()
        ends = values.min() - 1e-9, values.max() + 1e-9
        dots.append([place(values, ends, along), place(shown["nse"].to_numpy(), extent, up)])
        limits.append((along, place([threshold] * 2, extent, up)))
        words.append((along.mean(), up[0] - 0.19, label, "center"))
        ticks = _log_ticks(*ends) if name in logarithmic else [(x, tick_text(x)) for x in round_ticks(*ends)]
        words += [(np.interp(x, ends, along), up[0] - 0.08, text, "center") for x, text in ticks]
        for tick in round_ticks(*extent):
            lines.append((along, place([tick] * 2, extent, up)))
            words.append((along[0] - 0.02, float(lines[-1][1][0]), tick_text(tick), "right"))
    (x, y), passed = np.hstack(dots), np.tile(shown["behavioural"].to_numpy(), len(labels))
    plot.multi_line(*map(list, zip(*lines, strict=True)), color=GRID)
    for kept, colour in ((~passed, palette.OBSERVED), (passed, GLUE)):
        plot.scatter(x[kept], y[kept], size=2.5, marker="square", color=colour, alpha=0.6, line_color=None)
    plot.multi_line(*map(list, zip(*limits, strict=True)), **TRUE_VALUE)
    plot.text(source=pd.DataFrame(words, columns=["x", "y", "text", "align"]), **LETTERING)
    return plot
