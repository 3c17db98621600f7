"""What a file leaves open, in a form that both a terminal and a page can ask."""

from collections.abc import Iterable, Mapping
from typing import Any

from raingate.data.options import ReadOptions
from raingate.errors import InputError, argument


def answered(options: ReadOptions, option: str, value: Any, key: str | None = None) -> ReadOptions:
    """The options with one more answer. ``key`` is the entry of ``columns`` or ``units`` that it sets."""
    known = getattr(options, option)
    if option in ("daily", "keep_flagged"):
        value = bool(value)
    elif isinstance(known, tuple):
        value = (*known, value)
    return options.replace(**{option: value if key is None else known | {key: value}})


def _typed(option: str, value: str) -> object:
    """An answer as it would be written in Python."""
    return int(value) if option == "shift_flow" else value


class Question(InputError):
    """Something that the data leave open.

    It is answered by setting the field ``option`` of `ReadOptions`, to one of ``choices`` (value: label) if any.
    """

    def __init__(self, text: str, option: str, choices: Iterable[str] = (), key: str | None = None) -> None:
        self.text = text
        self.option = option
        self.key = key
        self.choices = dict(choices) if isinstance(choices, Mapping) else {choice: choice for choice in choices}
        if len(self.choices) == 1:
            ((value, label),) = self.choices.items()
            answer = f"{label}: {argument(option, _typed(option, value), key)}"
        else:
            listed = ", ".join(list(self.choices)[:12]) + (", ..." if len(self.choices) > 12 else "")
            answer = f"Give {argument(option, key=key)}" + (f", one of: {listed}" if listed else ".")
        super().__init__(f"{text} {answer}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.option, self.choices, self.key)


def pick(names: Iterable[str], given: str | None, text: str, option: str) -> str:
    """The only one of several gauges or sheets, or the one that the user chose."""
    names = list(names)
    wanted = (given or "").casefold().lstrip("0")
    chosen = [name for name in names if name.casefold().lstrip("0") == wanted]
    if len(names) == 1 or (given and chosen):
        return (chosen or names)[0]
    raise Question(f"{text} {f'None is called {given!r}.' if given else 'Which one should be read?'}", option, names)
