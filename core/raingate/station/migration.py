"""Bring a stored station run or checkpoint up to the present format."""

from typing import Any

import xarray as xr


def migrate(stored_format: int, settings: dict[str, Any], groups: dict[str, xr.Dataset]) -> None:
    """Change ``settings`` and ``groups`` in place. Stations are stored alike in every format so far."""
