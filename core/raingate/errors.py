"""The one error that users are meant to see."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the fix."""


def choose(table: Mapping[str, T], name: str, what: str) -> T:
    """Look a user's choice up in a table, or say what the choices are."""
    if name not in table:
        raise InputError(f"There is no {what} called {name!r}. Choose from: {', '.join(table)}.")
    return table[name]


def argument(name: str, value: object = ..., key: str | None = None) -> str:
    """An option as a message names it: `area`, `snow=False` or `units={'Q': ...}`. See `respelled`."""
    written = "..." if value is ... else repr(value)
    if key is not None:
        return f"`{name}={{{key!r}: {written}}}`"
    return f"`{name}`" if value is ... else f"`{name}={written}`"


def respelled(message: str, spell: Callable[[str, Any, str | None], str | None]) -> str:
    """A message with each `argument` in another interface's words, such as a flag or a label.

    ``spell`` takes the name, value and key. It gives None for a name that is not an option, which then stays as it is.
    """

    def spelled(found: re.Match[str]) -> str:
        try:
            value = ast.literal_eval(found[2] or "...")
        except (ValueError, SyntaxError):  # a user's own text, which only looks like an argument
            return found[0]
        key, value = next(iter(value.items())) if isinstance(value, dict) and value else (None, value)
        return spell(found[1], value, key) or found[0]

    return re.sub(r"`([a-z_]+)(?:=([^`]{1,500}))?`", spelled, message)
