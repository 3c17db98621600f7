"""Choose the kind of fit from its options. This imports no model, so that ``raingate --help`` stays quick."""

from typing import Any

from raingate.catchment.settings import CatchmentSettings
from raingate.runs.settings import Settings
from raingate.station.settings import StationSettings


def make_settings(**options: Any) -> Settings:
    """Settings for a station if a target is named, and for a catchment otherwise."""
    return StationSettings.from_dict(options) if options.get("target") else CatchmentSettings.from_dict(options)
