"""Predictive uncertainty for catchments and weather stations.

Names load on first use, so that ``import raingate`` and ``raingate --help`` stay quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0.dev0"

_HOMES = {
    "InputError": "errors",
    "Record": "data.record",
    "read": "data.reading",
    "demo": "data.demos",
    "Settings": "runs.settings",
    "CatchmentSettings": "catchment.settings",
    "StationSettings": "station.settings",
    "Fit": "runs.handle",
    "fit": "runs.handle",
    "start": "runs.handle",
    "Run": "runs.run",
    "load": "runs.file",
    "compare": "runs.comparison",
    "batch": "runs.batch",
    "study_settings": "catchment.study",
    "glue": "catchment.glue",
    "Expert": "experts.expert",
    "Parameter": "experts.parameters",
    "register": "experts.table",
    "Prediction": "prediction.prediction",
    "Scenario": "prediction.scenario",
    "loss": "risk.assessment",
    "score": "station.scoring",
    "compare_options": "risk.options",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'raingate' has no attribute {name!r}")
    return getattr(import_module(f"raingate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
