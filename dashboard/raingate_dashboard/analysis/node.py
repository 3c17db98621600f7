"""A node of the tree, and the one adapter that makes a node from the core's settings."""

import json
from dataclasses import fields
from typing import Any, ClassVar

import param

from raingate.errors import InputError
from raingate.options import Options, required_type
from raingate_dashboard.analysis.numbers import read_number
from raingate_dashboard.analysis.saved import Saved
from raingate_dashboard.labels import LABELS


class Node(param.Parameterized):
    """Its parameters hold what JSON can, and are saved whenever they change. A box's holds the text as it was typed."""

    def __init__(self, saved: Saved, path: str) -> None:
        names = [name for name in self.param if name != "name"]
        super().__init__(**{name: value for name, value in saved.values.get(path, {}).items() if name in names})
        self.saved = saved
        self.path = path
        self._names = names
        self.param.watch(lambda *events: saved.put(path, {event.name: event.new for event in events}), names)

    def state(self) -> str:
        """It changes whenever a parameter does."""
        return json.dumps([getattr(self, name) for name in self._names])

    def reset(self, **values: Any) -> None:
        self.param.update({name: self.param[name].default for name in self._names} | values)

    def number(self, name: str) -> float | None:
        """A box's number, or None if it is empty."""
        text = getattr(self, name) or ""
        try:
            return read_number(text, LABELS.get(name, "")) if text.strip() else None
        except InputError as error:
            raise InputError(f"{LABELS[name]}: {error}") from None


class Form(Node):
    """A parameter for each field of a set of options. None, or an empty box, leaves the choice to the core."""

    options_class: ClassVar[type[Options]]
    numeric: ClassVar[set[str]]

    def options(self) -> dict[str, Any]:
        """What has been chosen, as the core's keyword arguments."""
        chosen = {}
        for entry in fields(self.options_class):
            value = self.number(entry.name) if entry.name in self.numeric else getattr(self, entry.name)
            chosen[entry.name] = (value.strip() or None) if isinstance(value, str) else value
        return {name: value for name, value in chosen.items() if value is not None}

    def adopt(self, options: dict[str, Any]) -> None:
        """Start again from keyword arguments."""
        own = {name: json.loads(json.dumps(value)) for name, value in options.items() if name in self._names}
        self.reset(**own | {name: f"{own[name]:.15g}" for name in self.numeric if own.get(name) is not None})


def form_of(options: type[Options]) -> Any:
    numeric = {e.name for e in fields(options) if required_type(e.type) in (int, float) and not e.metadata["parse"]}
    parameters = {entry.name: param.Parameter(None, doc=entry.metadata["help"]) for entry in fields(options)}
    return type(f"{options.__name__}Form", (Form,), parameters | {"options_class": options, "numeric": numeric})
