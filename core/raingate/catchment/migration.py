"""Bring a stored catchment run or checkpoint up to the present format."""

import json
from typing import Any

import xarray as xr


def migrate(stored_format: int, settings: dict[str, Any], groups: dict[str, xr.Dataset]) -> None:
    """Change ``settings`` and ``groups`` in place."""
    if stored_format < 2:
        _add_flood_coefficient(groups)


def _add_flood_coefficient(groups: dict[str, xr.Dataset]) -> None:
    """At zero, a run with two-stage errors predicts as it did."""
    if "sampler" in groups and (about := json.loads(groups["sampler"].attrs["about"]))["refinement"]:
        about["refinement"]["flood"] = 0.0
        groups["sampler"].attrs["about"] = json.dumps(about)
