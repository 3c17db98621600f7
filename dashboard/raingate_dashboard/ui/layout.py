"""Stacks, cards and grids that reflow from a wide screen down to a phone. Children need no margins."""

from collections.abc import Callable, Mapping
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.models import LayoutDOM, Selection
from markupsafe import Markup

from raingate_dashboard.ui import text
from raingate_dashboard.ui.theme import TEXT_CSS

FIELD = {"size": "small", "sizing_mode": "stretch_width", "margin": (4, 0, 0, 0)}  # the style of a form's fields
_NO_SCROLL_BUTTON = ".scroll-button { display: none; }"  # unseen in every Column, it would take up a grid cell
_EQUAL_HEIGHTS = ".card { align-self: stretch !important; height: auto !important; }"
_CARD = {
    "background": "var(--mui-palette-background-paper)",
    "border": "1px solid var(--mui-palette-divider)",
    "border-radius": "12px",
    "padding": "16px",
}


def viewable(item: Any) -> Any:
    """A bare string becomes safe text, and a bare Bokeh figure gets its pane."""
    if isinstance(item, str):
        return Text(item)
    return pane(item) if isinstance(item, LayoutDOM) else item


def stack(*items: Any, gap: int = 16, styles: Mapping[str, str] | None = None, **params: Any) -> pn.Column:
    styles = {"gap": f"{gap}px", "min-width": "0", **(styles or {})}
    defaults = {"sizing_mode": "stretch_width", "margin": 0, "stylesheets": [_NO_SCROLL_BUTTON]}
    return pn.Column(*map(viewable, items), styles=styles, **defaults | params)


def card(title: str, *items: Any, lead: str = "", **params: Any) -> pn.Column:
    """``lead`` says in a sentence how to read what is in the card."""
    styles = _CARD | params.pop("styles", {})
    return stack(
        *([text.heading(title, lead)] if title else []), *items, gap=12, styles=styles, css_classes=["card"], **params
    )


def grid(*items: Any, least: int = 420, gap: int = 16, fill: bool = True) -> pn.Column:
    """Equal columns, each at least ``least`` pixels wide. With ``fill``, a few items widen to fill the row."""
    columns = f"repeat({'auto-fit' if fill else 'auto-fill'}, minmax(min(100%, {least}px), 1fr))"
    styles = {"display": "grid", "grid-template-columns": columns}
    return stack(*items, gap=gap, styles=styles, stylesheets=[_NO_SCROLL_BUTTON, _EQUAL_HEIGHTS])


def beside(words: str, *controls: Any) -> pn.Row:
    """A title or a heading, with controls to its right."""
    return row(Text(words, styles={"flex": "1 1 300px"}), *controls)


def row(*items: Any, gap: int = 12, **params: Any) -> pn.Row:
    """Controls side by side, wrapping when there is no room."""
    controls = [viewable(item) for item in items]
    for control in controls:
        control.param.update(margin=0, align="center")
    styles = {"gap": f"{gap}px", "flex-wrap": "wrap", "min-width": "0"}
    return pn.Row(*controls, styles=styles, **{"sizing_mode": "stretch_width", "margin": 0} | params)


def refresh_soon() -> None:
    """Bring the page up to date now, and not at its next tick."""
    if (document := pn.state.curdoc) and (refresh := vars(document).get("refresh")):
        document.add_next_tick_callback(lambda: refresh())


def button(label: str, action: Callable[[], object], **params: Any) -> pmui.Button:
    def clicked(_: object) -> None:
        action()
        refresh_soon()

    return pmui.Button(label=label, on_click=clicked, **{"margin": 0} | params)


def plot(figure: Any, key: bool = True) -> pn.Column:
    """A HoloViews figure under its key."""
    from raingate_dashboard.plots.house import key_of, taken_apart, without_legends  # HoloViews is slow to import

    colours = key_of(figure) if key else {}
    style = {"sizing_mode": "stretch_width", "margin": 0, "linked_axes": False}
    drawn = [pn.pane.HoloViews(part, **style) for part in taken_apart(without_legends(figure))]
    return stack(*([text.key(colours)] if colours else []), *drawn, gap=4)


def pane(plot: LayoutDOM) -> pn.pane.Bokeh:
    """Show a finished figure. Of its state only selections go back to the server, which makes updates far cheaper."""
    for model in plot.references():
        if not isinstance(model, Selection):
            model.syncable = False
    return pn.pane.Bokeh(plot, sizing_mode="stretch_width", margin=0, styles={"min-width": "0"})


class Text(pn.pane.HTML):
    """A pane for the pieces made here. `show` replaces its content."""

    priority = False  # never chosen by `pn.panel`

    def __init__(self, *pieces: str, **params: Any) -> None:
        defaults = {"sizing_mode": "stretch_width", "margin": 0, "stylesheets": [TEXT_CSS], "disable_math": True}
        super().__init__(**defaults | params)
        self.show(*pieces)

    def show(self, *pieces: str) -> None:
        content = str(Markup().join(pieces))
        if content != self.object or self.visible != bool(content):
            self.param.update(object=content, visible=bool(content))
