"""Bring a stored station run or checkpoint up to the present format."""

from typing import Any

import xarray as xr


def migrate(stored_format: int, settings: dict[str, Any], groups: dict[str, xr.Dataset]) -> None:
    """Change ``settings`` and ``groups`` in place."""
    if stored_format < 3:
        settings["fold_seed"] = settings.get("seed", 0)  # one seed served for the folds and the weights
        settings["straddle"] = False
