"""Dataclasses of arrays and numbers, to and from the flat form of a checkpoint.

A field's key is its owner's name, a dot and its own name. Arrays are copied both ways.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TypeVar, get_type_hints

import numpy as np

from raingate.numerics.arrays import Array

T = TypeVar("T")


def pack(name: str, item: object) -> dict[str, Array]:
    """The arrays of a dataclass, which may hold others. None packs as nothing, and a truth value as 0 or 1."""
    if item is None:
        return {}
    if not is_dataclass(item):
        array = np.array(item)
        return {name: array.astype(int) if array.dtype == bool else array}
    parts = [pack(f"{name}.{field.name}", getattr(item, field.name)) for field in fields(item)]
    return {key: array for part in parts for key, array in part.items()}


def is_packed(name: str, state: Mapping[str, Array]) -> bool:
    return any(key.startswith(f"{name}.") for key in state)


def unpack(name: str, kind: type[T], state: Mapping[str, Array]) -> T:
    """The dataclass that was packed under a name. A field that was not packed takes its default."""
    values: dict[str, object] = {}
    for field, field_type in get_type_hints(kind).items():
        key = f"{name}.{field}"
        if key in state:
            values[field] = np.array(state[key]) if state[key].ndim else field_type(state[key])
        elif is_packed(key, state):
            values[field] = unpack(key, field_type, state)
    return kind(**values)


def pack_all(name: str, items: Sequence[object]) -> dict[str, Array]:
    return {key: array for number, item in enumerate(items) for key, array in pack(f"{name}{number}", item).items()}


def unpack_all(name: str, kind: type[T], state: Mapping[str, Array]) -> list[T]:
    items: list[T] = []
    while is_packed(key := f"{name}{len(items)}", state):
        items.append(unpack(key, kind, state))
    return items
