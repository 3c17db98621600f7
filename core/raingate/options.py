"""Option sets: frozen dataclasses whose fields generate command-line flags, help and stored JSON.

Modules that define one import only the standard library, because ``raingate --help`` loads them all.
A field is a bool, int, float or str (each may be ``| None``), a tuple of these, or a ``dict[str, str]``.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from types import UnionType
from typing import Any, Self, get_args, get_origin

from raingate.errors import InputError


def option(
    default: Any,
    help: str,
    *,
    flag: str | None = None,
    metavar: str | None = None,
    parse: Callable[[str], Any] | None = None,
) -> Any:
    """Declare a field. Its flag is ``--field-name`` unless ``flag`` says otherwise. ``parse`` reads it from text."""
    metadata = {"help": help, "flag": flag, "metavar": metavar, "parse": parse}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def required_type(annotation: Any) -> Any:
    """The annotation without its ``| None``."""
    return get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation


def _convert(value: Any, kind: Any) -> Any:
    if get_origin(kind) is tuple:
        items = [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value
        return tuple(_convert(item, get_args(kind)[0]) for item in items)
    if get_origin(kind) is dict:
        pairs = value.items() if isinstance(value, Mapping) else (item.split("=", 1) for item in value)
        return {str(name).strip(): str(text).strip() for name, text in pairs}
    if (kind is bool and isinstance(value, str)) or (kind is int and isinstance(value, float) and value % 1):
        raise ValueError(value)
    return kind(value)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Values are converted on entry: ``"a,b"`` or a list to a tuple, ``["a=b"]`` to a dict, a date to text."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            if value is None and isinstance(entry.type, UnionType):
                continue
            kind = required_type(entry.type)
            try:
                if entry.metadata["parse"] and isinstance(value, str):
                    value = entry.metadata["parse"](value)
                object.__setattr__(self, entry.name, _convert(value, kind))
            except (TypeError, ValueError, AttributeError):
                form = " Write each as NAME=VALUE." if get_origin(kind) is dict else ""
                raise InputError(f"{value!r} is not a valid value for {entry.name}.{form}") from None

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        known = [entry.name for entry in fields(cls)]
        if unknown := [name for name in values if name not in known]:
            raise InputError(f"The option {unknown[0]!r} does not apply here. The options are: {', '.join(known)}.")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def replace(self, **changes: Any) -> Self:
        return replace(self, **changes)
