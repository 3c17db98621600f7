"""HoloViews elements in the house style. An element's label and colour make its entry in the key."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import BoxSelectTool, CustomJSTickFormatter, HoverTool, NumeralTickFormatter
from holoviews.plotting.bokeh import ElementPlot

from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import restyle

Figure = Any  # a HoloViews overlay or layout
Hook = Callable[[Any, Any], None]

MOST_DOTS = 1500
DASHED: dict[str, Any] = {"line_dash": "dashed", "line_width": 1.5}
_LONGEST_NAME = 28
_SHORT_AMOUNTS = """
const [size, suffix] = [[1e9, "bn"], [1e6, "m"], [1e3, "k"], [0, ""]].find(([size]) => Math.abs(tick) >= size)
return `${Number((tick / (size || 1)).toPrecision(4))}${suffix}`
"""


class Band(hv.Area):
    """An area that keeps one row for each x, so that it can be thinned like a line."""

    group = "Band"


class _BandPlot(ElementPlot):
    style_opts = ["color", "alpha", "visible"]  # noqa: RUF012
    _plot_methods = {"single": "varea"}  # noqa: RUF012

    def get_data(self, element: Band, ranges: Any, style: Any) -> tuple[Any, ...]:
        data = {name: element.dimension_values(name) for name in ("x", "y", "y2")}
        return data, {"x": "x", "y1": "y", "y2": "y2"}, style


hv.Store.register({Band: _BandPlot}, "bokeh")
hv.Store.set_current_backend("bokeh")


def styled(element: Any, **options: Any) -> Any:
    return element.opts(backend="bokeh", default_tools=[], active_tools=[], show_legend=True, **options)


def _element(kind: Any, label: str, columns: dict[str, Any], keys: int = 1) -> Any:
    arrays = dict(zip(columns, np.broadcast_arrays(*map(np.asarray, columns.values())), strict=True))
    return kind(arrays, list(columns)[:keys], list(columns)[keys:], label=label, datatype=["dictionary"])


def _with_tips(columns: dict[str, Any], tips: dict[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns with one for each tip, and the options that show them under the pointer."""
    rows = []
    formatters: dict[str, str] = {}
    for number, (title, values) in enumerate((tips or {}).items()):
        name = "x" if values is columns.get("x") else f"tip{number}"
        columns[name] = values
        kind = np.asarray(values).dtype.kind
        dates = "{%F}" if kind == "M" and (values == np.asarray(values, "datetime64[D]")).all() else "{%F %H:%M}"
        rows.append((title, f"@{name}" + {"M": dates, "f": "{0,0.[000]}"}.get(kind, "")))
        formatters |= {f"@{name}": "datetime"} if kind == "M" else {}
    return columns, {"hover_tooltips": rows, "hover_formatters": formatters} if rows else {}


def line(x: Any, y: Any, colour: str, label: str = "", tips: dict[str, Any] | None = None, **style: Any) -> hv.Curve:
    columns, hover = _with_tips({"x": x, "y": y}, tips)
    along = {"hover_mode": "vline"} if tips else {}
    return styled(_element(hv.Curve, label, columns), color=colour, **{"line_width": 1.4} | hover | along | style)


def dots(x: Any, y: Any, colour: str, label: str = "", tips: dict[str, Any] | None = None, **style: Any) -> hv.Scatter:
    columns, hover = _with_tips({"x": x, "y": y}, tips)
    return styled(_element(hv.Scatter, label, columns), color=colour, **{"size": 3} | hover | style)


def band(x: Any, low: Any, high: Any, colour: str = palette.BAND, label: str = "", alpha: float = 0.28) -> Band:
    return styled(_element(Band, label, {"x": x, "y": low, "y2": high}), color=colour, alpha=alpha)


def boxes(
    corners: Sequence[Any], colour: str, label: str = "", tips: dict[str, Any] | None = None, **style: Any
) -> Any:
    """Rectangles from their left, bottom, right and top."""
    columns, hover = _with_tips(dict(zip(("x", "y", "x1", "y1"), corners, strict=True)), tips)
    return styled(_element(hv.Rectangles, label, columns, 4), color=colour, **{"line_alpha": 0} | hover | style)


def segments(ends: Sequence[Any], colour: str, label: str = "", **style: Any) -> hv.Segments:
    """Straight lines from x and y to another x and y."""
    columns = dict(zip(("x", "y", "x1", "y1"), ends, strict=True))
    return styled(_element(hv.Segments, label, columns, 4), color=colour, **style)


def rule(kind: Any, at: Any, colour: str = palette.OBSERVED, label: str = "", **style: Any) -> Any:
    """An `hv.HLine` or `hv.VLine`."""
    return kind(at, label=label).opts(backend="bokeh", default_tools=[], color=colour, **DASHED | style)


def shade(start: Any, end: Any, colour: str, label: str = "") -> hv.VSpan:
    return hv.VSpan(start, end, label=label).opts(
        backend="bokeh", default_tools=[], color=colour, alpha=0.07, line_alpha=0, level="underlay"
    )


def framed(
    layers: Iterable[Any],
    x_label: str,
    y_label: str,
    height: int = 260,
    hooks: Sequence[Hook] = (),
    drag: str = "",
    **options: Any,
) -> hv.Overlay:
    """Layers on one pair of axes, as wide as their container. ``drag`` names the Bokeh tool that a drag uses."""
    style = {"responsive": True, "show_grid": True, "legend_position": "top", "title": "", "shared_axes": False}
    tools = {"active_tools": [], "toolbar": "right", "hooks": [partial(_finish, drag), *hooks]}
    frame = {"xlabel": x_label, "ylabel": y_label, "height": height}
    return hv.Overlay(list(layers)).opts(backend="bokeh", **style | tools | frame | options)


def arranged(figures: Iterable[Any], across: int = 1, **options: Any) -> hv.Layout:
    style = {"sizing_mode": "stretch_width", "merge_tools": False, "toolbar": None, "shared_axes": False, "title": ""}
    return hv.Layout(list(figures)).cols(across).opts(backend="bokeh", **style | options)


def _finish(drag: str, plot: Any, _: Any) -> None:
    figure = plot.state
    if figure.tags:  # HoloViews calls its hooks again at each update
        return
    figure.tags = ["finished"]
    figure.output_backend = "canvas"  # without a graphics card, WebGL stalls
    figure.add_tools("box_zoom", "reset", "save")
    if drag:
        figure.add_tools(drag)
    figure.toolbar.active_drag = figure.tools[-1] if drag else None
    for tool in figure.tools:
        if isinstance(tool, HoverTool):
            tool.update(visible=False, limit=1)
        elif isinstance(tool, BoxSelectTool):
            tool.persistent = True
    restyle(figure)


def key_of(figure: Figure) -> dict[str, str]:
    """Each labelled element's colour, for a legend that wraps on a narrow page."""
    key = {}
    for element in figure.traverse(specs=[hv.Element]):
        if element.label:
            style = element.opts.get("style", backend="bokeh").kwargs
            key[element.label] = f"{style['color'][:7]}{round(255 * max(style.get('alpha', 1), 0.25)):02x}"
    return key


def without_legends(figure: Figure) -> Figure:
    for overlay in figure.traverse(specs=[hv.Overlay]):
        overlay.opts(show_legend=False, backend="bokeh")
    return figure


def taken_apart(figure: Figure) -> list[Figure]:
    """A stack of figures as single ones with one x range, to be rendered once.

    Bokeh's grid can stay blank when it joins a page that is already on show.
    """
    if not isinstance(figure, hv.Layout):
        return [figure]
    shared: dict[str, Any] = {}

    def share_range(plot: Any, _: Any) -> None:
        plot.state.x_range = shared.setdefault("x", plot.state.x_range)

    def hooks(part: Figure) -> list[Hook]:
        return [share_range, *part.opts.get("plot", backend="bokeh").kwargs["hooks"]]

    return [part.opts(hooks=hooks(part), backend="bokeh") for part in figure]


def per_cent() -> NumeralTickFormatter:
    return NumeralTickFormatter(format="0.[0]%")


def short_amounts() -> CustomJSTickFormatter:
    return CustomJSTickFormatter(code=_SHORT_AMOUNTS)


def short(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"


def named_rows(names: Sequence[str]) -> dict[str, Any]:
    """The options for a y axis with a name at each whole number, the first at the top."""
    return {"yticks": list(enumerate(map(short, names))), "ylim": (-0.6, len(names) - 0.4), "invert_yaxis": True}
