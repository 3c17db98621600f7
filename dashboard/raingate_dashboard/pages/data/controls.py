"""Controls that change how files are read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from raingate.data import (
    ROLES,
    Question,
    ReadOptions,
    Record,
    answered,
    names_with,
    parse_unit,
    usual_units,
)
from raingate.errors import InputError
from raingate_dashboard.analysis.node import Form
from raingate_dashboard.labels import LABELS, with_labels
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import Slot, box, choice, slot, switch
from raingate_dashboard.ui.layout import Text, button, grid, row, stack
from raingate_dashboard.ui.views import rebuilt

MOST_BUTTONS = 6
_STEPS = {"Days, for a catchment": None, "Daily": "1d", "6 hours": "6h", "3 hours": "3h", "Hourly": "1h"}
_STEPS |= {"30 minutes": "30min", "15 minutes": "15min", "10 minutes": "10min", "5 minutes": "5min"}
_ANSWERS = (
    "columns",
    "units",
    "gauge",
    "sheet",
    "date_order",
    "decimal",
    "calendar",
    "fill",
    "negative",
    "shift_flow",
    "drop_zero_runs",
)


def _answer(reading: Form, option: str, value: str, key: str | None = None) -> None:
    known = ReadOptions(**{option: getattr(reading, option)} if getattr(reading, option) else {})
    given = getattr(answered(known, option, value, key), option)
    setattr(
        reading, option, list(given) if isinstance(given, tuple) else given if isinstance(given, dict) else str(given)
    )


def _menu(label: str, choices: dict[str, str], now: str, chosen: Callable[[str], object], **style: Any) -> Any:
    """Of ``{value: title}``, in a part that is built again once its answer has been read."""
    held = [now]

    def choose(value: str) -> None:
        held[0] = value
        chosen(value)

    return choice(Slot(lambda: held[0], choose, label), {title: value for value, title in choices.items()}, **style)


def question_view(problem: InputError, tone: text.Tone, reading: Form) -> Any:
    """The question in words, with buttons or a list for its answer. One that needs typing names its box."""
    if not isinstance(problem, Question):
        return text.notice(with_labels(problem), "error")
    if not problem.choices:
        return text.notice(f"{problem.text} Fill in “{LABELS[problem.option]}”.", tone)
    answer = partial(_answer, reading, problem.option, key=problem.key)
    if len(problem.choices) > MOST_BUTTONS:
        controls = [_menu("Your answer", {"": "Choose…"} | problem.choices, "", answer, sizing_mode=None, width=320)]
    else:
        style = {"variant": "outlined", "size": "small"}
        controls = [button(label, partial(answer, key), **style) for key, label in problem.choices.items()]
    return stack(text.notice(problem.text, tone), row(*controls, gap=8), gap=10)


def answers_view(reading: Form) -> Any:
    """What has been answered so far. Each answer can be taken back."""
    chips = []
    style = {"end_icon": "close", "variant": "outlined", "size": "small"}
    for option in _ANSWERS:
        value = getattr(reading, option)
        for key, answer in value.items() if isinstance(value, dict) else ():
            rest = {other: kept for other, kept in value.items() if other != key}
            chips.append(button(f"{ROLES.get(key, key)}: {answer}", partial(setattr, reading, option, rest), **style))
        if value and not isinstance(value, dict):
            words = f"{option.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}"
            chips.append(button(words, partial(setattr, reading, option, None), **style))
    return row(Text(text.note("Your answers:"), sizing_mode=None), *chips, gap=8) if chips else ""


def _role_editor(record: Record, role: str, reading: Form) -> Any:
    def assign(name: str) -> None:
        others = {other: taken for other, taken in (reading.columns or {}).items() if taken != name}
        units = {other: unit for other, unit in (reading.units or {}).items() if other != name}
        reading.param.update(columns=others | {role: name or "none"}, units=units)

    names = names_with(record, role)
    name = names[0] if len(names) == 1 else ""
    title = "PET" if role == "pet" else ROLES[role]
    column = _menu(title[0].upper() + title[1:], {"": "(none)"} | {name: name for name in record.columns}, name, assign)
    stated = record.columns[name].file_unit if name else ""
    choices = usual_units(role)
    current = next((key for key in choices if stated and parse_unit(key) == parse_unit(stated)), stated)
    choices = choices if current in choices else {current: current or ("(not given)" if name else "–")} | choices
    unit = _menu(f"Unit of {title}", choices, current, partial(_answer, reading, "units", key=name), disabled=not name)
    return grid(column, unit, least=120, gap=8)


def roles_view(record: Record, reading: Form) -> Any:
    return grid(*(_role_editor(record, role, reading) for role in ROLES), least=320)


def options_view(reading: Form) -> Any:
    dates = [box(slot(reading, name), placeholder="YYYY-MM-DD") for name in ("first_date", "last_date", "start_date")]
    step = slot(reading, "step")
    return grid(
        box(slot(reading, "area")),
        box(slot(reading, "latitude")),
        rebuilt(
            step.get, lambda: choice(step, _STEPS | ({} if step.get() in _STEPS.values() else {step.get(): step.get()}))
        ),
        *dates,
        box(slot(reading, "missing")),
        switch(slot(reading, "keep_flagged")),
        least=230,
        gap=12,
        fill=False,
    )
