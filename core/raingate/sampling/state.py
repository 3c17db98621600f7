"""Dataclasses of arrays and numbers, to and from the flat form of a checkpoint."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from raingate.numerics.arrays import Array


def pack(name: str, item: Any) -> dict[str, Array]:
    if not is_dataclass(item):
        return {} if item is None else {name: np.asarray(item)}
    parts = [pack(f"{name}.{entry.name}", getattr(item, entry.name)) for entry in fields(item)]
    return {key: array for part in parts for key, array in part.items()}


def unpack(name: str, kind: Any, state: dict[str, Array]) -> Any:
    """None if nothing was packed under that name. A field that was not packed takes its default."""
    if name in state:
        return state[name] if state[name].ndim else state[name].item()
    if not any(key.startswith(f"{name}.") for key in state):
        return None
    parts = {entry.name: unpack(f"{name}.{entry.name}", entry.type, state) for entry in fields(kind)}
    return kind(**{field: part for field, part in parts.items() if part is not None})


def pack_all(name: str, items: list[Any]) -> dict[str, Array]:
    return {key: array for number, item in enumerate(items) for key, array in pack(f"{name}{number}", item).items()}


def unpack_all(name: str, kind: Any, state: dict[str, Array]) -> list[Any]:
    items: list[Any] = []
    while item := unpack(f"{name}{len(items)}", kind, state):
        items.append(item)
    return items
