"""The one error that users are meant to see."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the fix."""


def choose(table: Mapping[str, T], name: str, what: str) -> T:
    """Look a user's choice up in a table, or say what the choices are."""
    if name not in table:
        raise InputError(f"There is no {what} called {name!r}. Choose from: {', '.join(table)}.")
    return table[name]
