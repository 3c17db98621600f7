"""Dataclasses of arrays and numbers, to and from the flat form of a checkpoint."""

from dataclasses import fields
from typing import Any

import numpy as np

from raingate.numerics.arrays import Array


def pack(name: str, item: Any) -> dict[str, Array]:
    return {f"{name}.{entry.name}": np.asarray(getattr(item, entry.name)) for entry in fields(item)} if item else {}


def unpack(name: str, kind: Any, state: dict[str, Array]) -> Any:
    """None if nothing was packed under that name."""
    found = {key.removeprefix(f"{name}."): array for key, array in state.items() if key.startswith(f"{name}.")}
    return kind(**{key: array if array.ndim else array.item() for key, array in found.items()}) if found else None


def pack_all(name: str, items: list[Any]) -> dict[str, Array]:
    return {key: array for number, item in enumerate(items) for key, array in pack(f"{name}{number}", item).items()}


def unpack_all(name: str, kind: Any, state: dict[str, Array]) -> list[Any]:
    items: list[Any] = []
    while item := unpack(f"{name}{len(items)}", kind, state):
        items.append(item)
    return items
