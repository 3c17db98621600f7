"""Bring a stored catchment run or checkpoint up to the present format."""

import json
from typing import Any

import xarray as xr


def migrate(stored_format: int, settings: dict[str, Any], groups: dict[str, xr.Dataset]) -> None:
    """Change ``settings`` and ``groups`` in place."""
    if stored_format < 3 and "sampler" in groups:
        _drop_second_stage(groups["sampler"])


def _drop_second_stage(sampler: xr.Dataset) -> None:
    """It was fitted at one draw. A run without stored members chooses them afresh, each with its own second stage."""
    about = json.loads(sampler.attrs["about"])
    del about["refinement"]
    sampler.attrs["about"] = json.dumps(about)
