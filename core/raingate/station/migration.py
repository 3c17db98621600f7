"""Bring a stored station run or checkpoint up to the present format."""

from typing import Any

import xarray as xr


def migrate(stored_format: int, settings: dict[str, Any], groups: dict[str, xr.Dataset]) -> None:
    """Change ``settings`` and ``groups`` in place."""
    if stored_format < 3:
        settings["fold_seed"] = settings.get("seed", 0)  # one seed served for the folds and the weights
        settings["straddle"] = False
        if "state" in groups:
            _name_counters(groups["state"])


def _name_counters(state: xr.Dataset) -> None:
    """A checkpoint kept three counts in one array, and each lone number in an array of its own."""
    for key in list(map(str, state)):
        owner, _, name = key.partition(".")
        if name == "counters":
            for counter, value in zip(("level", "rounds", "extensions"), state[key].to_numpy(), strict=True):
                state[f"{owner}.{counter}"] = value
            del state[key]
        elif name in ("widening", "length"):
            state[key] = state[key].item()
