"""Widgets that show the analysis's parameters. They hold nothing of their own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import panel as pn
import panel_material_ui as pmui
from param.parameterized import edit_constant

from raingate.errors import InputError
from raingate_dashboard.analysis.node import Form, Node
from raingate_dashboard.analysis.numbers import read_number
from raingate_dashboard.labels import LABELS
from raingate_dashboard.ui.layout import FIELD, refresh_soon, stack
from raingate_dashboard.ui.views import rebuilt, ticking

_LONGEST_TEXT = 200
_LONGEST_TABLE = 60_000
_PLACEHOLDER_IN_VIEW = {  # an empty box shows the value that is used in its place
    "& .MuiInputLabel-root": {"transform": "translate(14px, -9px) scale(0.75)", "maxWidth": "calc(133% - 32px)"},
    "& legend": {"maxWidth": "100%"},
    "&&& .MuiInputBase-root .MuiInputBase-input::placeholder": {"opacity": "0.55 !important"},
}


class Slot(NamedTuple):
    """Where a widget's value is kept."""

    get: Callable[[], Any]
    set: Callable[[Any], object]
    label: str = ""
    default: Any = None  # what the core takes if the value is None
    numeric: bool = False


def slot(node: Node, name: str, numeric: bool = False) -> Slot:
    default = None
    if isinstance(node, Form):
        default = next((entry.default for entry in fields(node.options_class) if entry.name == name), None)
        numeric = numeric or name in node.numeric
    get, put = (lambda: getattr(node, name)), (lambda value: setattr(node, name, value))
    return Slot(get, put, LABELS.get(name, ""), default, numeric)


def bound(widget: Any, get: Callable[[], Any], put: Callable[[Any], object], entered: str = "value") -> Any:
    """Keep a widget and a value alike. Text is stored as it is typed, so that no click can come before it."""

    def store(event: Any) -> None:
        if event.new != get():
            put(event.new)
            if entered != "value_input":
                refresh_soon()

    def follow() -> None:
        if (value := get()) != getattr(widget, entered):
            with edit_constant(widget):
                widget.param.update({"value": value, entered: value})

    ticking(widget, follow).param.watch(store, entered)
    return widget


def box(where: Slot, label: Callable[[], str] | str = "", rows: int = 0, **style: Any) -> Any:
    """A box for text or a number. Under a number it says how that was read, or why it cannot be."""
    hint = style.pop("helper_text", "")
    usual = f"{where.default:,}" if where.numeric and where.default is not None else ""
    title = label if callable(label) else lambda: label or where.label
    look = FIELD | {"placeholder": usual} | style
    if look["placeholder"]:
        look["sx"] = _PLACEHOLDER_IN_VIEW
    if rows:
        widget = pmui.TextAreaInput(rows=rows, max_length=_LONGEST_TABLE, **look)
    else:
        widget = pmui.TextInput(max_length=_LONGEST_TEXT, **look)

    def text() -> str:
        value = where.get()
        return ", ".join(map(str, value)) if isinstance(value, list) else value or ""

    follow = vars(bound(widget, text, where.set, "value_input"))["tick"]

    def describe() -> None:
        follow()
        reading, fault = hint, False
        if where.numeric and (typed := text().strip()):
            try:
                number = f"{read_number(typed, title()):,.10g}"
                reading = hint if typed in (number, number.replace(",", "")) else f"Read as {number}"
            except InputError:
                reading, fault = "This is not a number", True
        widget.param.update(helper_text=reading, error_state=fault, label=title())

    return ticking(widget, describe)


def choice(where: Slot, choices: Mapping[str, Any], kind: Any = pmui.Select, **style: Any) -> Any:
    """One of ``{title: value}``. A value that is not among them shows as the core's default, or else as the first."""
    titles = list(choices)
    values = list(choices.values())

    def title() -> str:
        return next(
            (titles[values.index(value)] for value in (where.get(), where.default) if value in values), titles[0]
        )

    look = (
        FIELD | {"label": where.label} if kind is pmui.Select else {"size": "small", "variant": "outlined", "margin": 0}
    )
    return bound(kind(options=titles, value=title(), **look | style), title, lambda new: where.set(choices[new]))


def buttons(where: Slot, choices: Mapping[str, Any], **style: Any) -> Any:
    return choice(where, choices, pmui.RadioButtonGroup, **style)


def several(where: Slot, choices: Mapping[str, Any], usual: Sequence[Any] = (), most: int | None = None) -> Any:
    """Any of ``{title: value}``. Until the visitor chooses, they are the ``usual`` ones."""

    def titles() -> list[str]:
        by_value = {value: title for title, value in choices.items()}
        return [by_value[value] for value in (usual if where.get() is None else where.get()) if value in by_value]

    look = {"label": where.label, "visual_size": "small", "sizing_mode": "stretch_width", "margin": (4, 0, 0, 0)}
    widget = pmui.MultiChoice(options=list(choices), max_items=most, **look)
    return bound(widget, titles, lambda new: where.set([choices[title] for title in new][:most]))


def switch(where: Slot, label: str = "") -> Any:
    widget = pmui.Switch(label=label or where.label, size="small", margin=0)
    return bound(widget, lambda: bool(where.default if where.get() is None else where.get()), where.set)


def slider(get: Callable[[], float], put: Callable[[float], object], **style: Any) -> Any:
    """It stores its value when it is let go."""
    widget = pmui.FloatSlider(size="small", margin=(0, 8), **style)
    return bound(widget, lambda: min(max(get(), widget.start), widget.end), put, "value_throttled")


def tabs(where: Slot, builders: Mapping[str, Callable[[], Any]]) -> pn.Column:
    """A tab is built each time that it is opened."""
    names = list(builders)

    def position() -> int:
        return names.index(where.get()) if where.get() in names else 0

    def chosen(event: Any) -> None:
        where.set(names[event.new])
        refresh_soon()

    menu = pmui.TabMenu(items=names, active=position(), margin=0, sizing_mode="stretch_width", scroll_buttons="auto")
    menu.param.watch(chosen, "active")
    return stack(menu, rebuilt(position, lambda: builders[names[position()]]()))
