"""What a file leaves open, in a form that both a terminal and a page can ask."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from raingate.data.options import ReadOptions
from raingate.errors import InputError

_FIELDS = {entry.name: entry for entry in fields(ReadOptions)}


def flag(option: str, value: object = None, key: str | None = None) -> str:
    """A reading option as it is typed on the command line."""
    entry = _FIELDS[option]
    name = entry.metadata["flag"] or "--" + option.replace("_", "-")
    if value is True or entry.metadata["metavar"] is None:
        return name
    text = entry.metadata["metavar"].split("=")[-1] if value is None else str(value)
    text = text if key is None else f"{key}={text}"
    return f'{name} "{text}"' if any(mark in text for mark in " ()[]<>&|;*") else f"{name} {text}"


def answered(options: ReadOptions, option: str, value: Any, key: str | None = None) -> ReadOptions:
    """The options with one more answer. ``key`` is the entry of ``columns`` or ``units`` that it sets."""
    return options.replace(**{option: value if key is None else getattr(options, option) | {key: value}})


class Question(InputError):
    """Answered by setting the field ``option`` of `ReadOptions`, to one of ``choices`` (value: label) if any."""

    def __init__(self, text: str, option: str, choices: Iterable[str] = (), key: str | None = None) -> None:
        self.text, self.option, self.key = text, option, key
        self.choices = dict(choices) if isinstance(choices, Mapping) else {choice: choice for choice in choices}
        listed = ", ".join(list(self.choices)[:12]) + (", ..." if len(self.choices) > 12 else "")
        super().__init__(f"{text} Answer with {flag(option, key=key)}{f' ({listed})' if listed else ''}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.option, self.choices, self.key)
