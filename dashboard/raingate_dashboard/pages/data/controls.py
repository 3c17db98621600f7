"""Controls that change how files are read. Each hands new options to ``apply``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from raingate.data import ROLES, Question, ReadOptions, Record, answered, names_with, parse_unit, usual_units
from raingate.errors import InputError
from raingate_dashboard.flags import flag
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import button, grid, row, stack

# Options are made inside the call, so that the page can show what is wrong with them.
Apply = Callable[[Callable[[ReadOptions], ReadOptions]], None]

MOST_BUTTONS = 6
_TYPED = {
    "area": "Catchment area (km²)",
    "latitude": "Latitude (° north)",
    "start_date": "First day (YYYY-MM-DD)",
    "first_date": "Use rows from (YYYY-MM-DD)",
    "last_date": "Use rows up to (YYYY-MM-DD)",
    "missing": "More codes for missing",
}
_WIDE = {"size": "small", "margin": 0, "sizing_mode": "stretch_width"}


def select(label: str, choices: dict[str, str], value: str, chosen: Callable[[str], object], **params: Any) -> Any:
    """A list of ``{value: label}`` that calls ``chosen`` with the new value."""
    options = {shown: key for key, shown in choices.items()}
    widget = pmui.Select(label=label, options=options, value=value, **_WIDE | params)
    widget.param.watch(lambda event: chosen(event.new), "value")
    return widget


def question_view(problem: InputError, tone: text.Tone, apply: Apply) -> Any:
    """The question in words, with buttons, a list or a box for its answer."""
    if not isinstance(problem, Question):
        return text.notice(problem, "error")

    def answer(value: str) -> None:
        if value:
            apply(lambda options: answered(options, problem.option, value, problem.key))

    if not problem.choices:
        box = pmui.TextInput(label=_TYPED[problem.option], size="small", width=240)
        box.param.watch(lambda _: answer(box.value.strip()), "enter_pressed")
        controls = [box, button("Apply", lambda: answer((box.value_input or box.value).strip()), size="small")]
    elif len(problem.choices) > MOST_BUTTONS:
        controls = [select("Your answer", {"": "Choose…"} | problem.choices, "", answer, sizing_mode=None, width=320)]
    else:
        style = {"variant": "outlined", "size": "small", "sx": {"textTransform": "none"}}
        controls = [button(label, partial(answer, key), **style) for key, label in problem.choices.items()]
    return stack(text.notice(problem.text, tone), row(*controls, gap=8), gap=10)


def answers_view(options: ReadOptions, apply: Apply) -> Any:
    """What has been answered so far, as it would be typed on the command line."""
    defaults, typed = ReadOptions().to_dict(), []
    for option, value in options.to_dict().items():
        if isinstance(value, dict):
            typed += [flag(option, answer, key) for key, answer in value.items()]
        elif value != defaults[option]:
            typed.append(flag(option, ",".join(value) if isinstance(value, tuple) else value))
    if not typed:
        return ""
    undo = button(
        "Undo all answers", partial(apply, lambda _: ReadOptions()), variant="text", size="small", icon="undo"
    )
    return stack(text.note(f"Your answers, as command-line options: {' '.join(map(str, typed))}"), row(undo), gap=4)


def _role_editor(record: Record, role: str, apply: Apply) -> Any:
    def assign(name: str) -> None:
        def change(options: ReadOptions) -> ReadOptions:
            others = {other: taken for other, taken in options.columns.items() if taken != name}
            units = {other: unit for other, unit in options.units.items() if other != name}
            return options.replace(columns=others | {role: name or "none"}, units=units)

        apply(change)

    def label(unit: str) -> None:
        apply(lambda options: answered(options, "units", unit, name))

    names = names_with(record, role)
    name = names[0] if len(names) == 1 else ""
    title = "PET" if role == "pet" else ROLES[role].capitalize()
    column = select(title, {"": "(none)"} | {name: name for name in record.columns}, name, assign)
    stated, choices = record.columns[name].file_unit if name else "", usual_units(role)
    current = next((key for key in choices if stated and parse_unit(key) == parse_unit(stated)), stated)
    choices = choices if current in choices else {current: current or ("(not given)" if name else "–")} | choices
    unit = select(f"Unit of {title if role == 'pet' else title.lower()}", choices, current, label, disabled=not name)
    return grid(column, unit, least=120, gap=8)


def roles_view(record: Record, apply: Apply) -> Any:
    return grid(*(_role_editor(record, role, apply) for role in ROLES), least=320)


def options_view(record: Record, options: ReadOptions, apply: Apply) -> Any:
    def change(option: str, value: object) -> None:
        apply(lambda options: options.replace(**{option: value}))

    def box(option: str, value: object) -> Any:
        shown = f"{value:.8g}" if isinstance(value, float) else str(value or "")
        widget = pmui.TextInput(label=_TYPED[option], value=shown, **_WIDE)
        widget.param.watch(lambda event: change(option, event.new.strip() or getattr(ReadOptions, option)), "value")
        return widget

    steps = {"": "Days for a catchment only", "True": "Always make days", "False": "Keep the rows"}
    flags = {"False": "Leave them out", "True": "Keep them"}
    daily = "" if options.daily is None else str(options.daily)
    return grid(
        box("area", record.area),
        box("latitude", record.latitude),
        box("first_date", options.first_date),
        box("last_date", options.last_date),
        box("missing", ",".join(options.missing)),
        select("Sub-daily rows", steps, daily, lambda new: change("daily", new == "True" if new else None)),
        select("Flagged values", flags, str(options.keep_flagged), lambda new: change("keep_flagged", new == "True")),
        least=250,
        fill=False,
    )
