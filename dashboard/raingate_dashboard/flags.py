"""The core's options as they are typed on the command line. This imports no model, so that --help stays quick."""

from dataclasses import Field, fields
from typing import Any

from raingate.catchment import CatchmentSettings
from raingate.data import ReadOptions
from raingate.errors import respelled
from raingate.options import required_type
from raingate.risk import LossSettings
from raingate.station import StationSettings

_FIELDS = {
    entry.name: entry
    for options in (LossSettings, StationSettings, CatchmentSettings, ReadOptions)
    for entry in fields(options)
}


def flag_name(entry: Field[Any]) -> str:
    return entry.metadata["flag"] or "--" + entry.name.replace("_", "-")


def flag(option: str, value: object = ..., key: str | None = None) -> str | None:
    """As in ``--unit Q=m3/s``, with a stand-in for a value that is left open. None if there is no such option."""
    if option == "register":
        return "--plugin FILE.py"
    if not (entry := _FIELDS.get(option)):
        return None
    name = flag_name(entry)
    if required_type(entry.type) is bool:
        return f"--no-{name[2:]}" if value is False else name
    text = (entry.metadata["metavar"] or "").split("=")[-1] if value is ... else str(value)
    text = text if key is None else f"{key}={text}"
    return f'{name} "{text}"' if any(mark in text for mark in " ()[]<>&|;*") else f"{name} {text}".strip()


def with_flags(message: object) -> str:
    """A message from the core, naming flags in place of Python's arguments."""
    return respelled(str(message), flag)
