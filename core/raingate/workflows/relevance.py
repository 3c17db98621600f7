"""Options that would have no effect on a fit are refused, so that nobody believes that they were used."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from typing import Any

from raingate.catchment.error_models import ERROR_MODELS
from raingate.catchment.model import RECOMMENDED_EXPERTS
from raingate.catchment.settings import CatchmentSettings
from raingate.errors import InputError
from raingate.runs.settings import Settings
from raingate.station.forms import LIKELIHOODS
from raingate.station.settings import StationSettings
from raingate.workflows.settings import make_settings


def idle_options(settings: Settings) -> dict[str, str]:
    """The options whose values play no part in this model, each with what it needs."""
    if isinstance(settings, CatchmentSettings):
        needs = _catchment_needs(settings)
    else:
        assert isinstance(settings, StationSettings)
        needs = _station_needs(settings)
    return {name: need for name, (need, idle) in needs.items() if idle}


def _catchment_needs(settings: CatchmentSettings) -> dict[str, tuple[str, bool]]:
    experts = settings.experts or RECOMMENDED_EXPERTS
    errors = ERROR_MODELS.get(str(settings.likelihood).lower())
    untransformed = errors is not None and errors.exponent == 1 and all(p.name != "exponent" for p in errors.shared)
    offset_idle = untransformed and "flow" not in settings.gate  # the gate takes the log of flow too
    return {
        "gate": ("two or more experts", len(experts) == 1 and settings.gate not in ((), ("none",))),
        "topographic_index": ("the expert topmodel", "topmodel" not in experts and bool(settings.topographic_index)),
        "offset": ("a likelihood that transforms flow", offset_idle and settings.offset is not None),
    }


def _station_needs(settings: StationSettings) -> dict[str, tuple[str, bool]]:
    single = settings.uncertainty == "none"
    named = LIKELIHOODS.get(str(settings.likelihood))
    fixed_components = bool(named.parts) if named else single  # a single network takes the simplest form
    no_predictors = settings.predictors in ((), ("none",))
    return {
        "components": ("a mixture likelihood", fixed_components),
        "calibrate": ("an uncertainty other than 'none'", single and settings.calibrate),
        "lags": ("a predictor", no_predictors and bool(settings.lags)),
        "rolling": ("a predictor", no_predictors and bool(settings.rolling)),
    }


def refuse_idle(given: Iterable[str], *models: Settings) -> None:
    """Raise `InputError` if one of the named options plays no part in any of the models."""
    idle = [idle_options(model) for model in models]
    for name in given:
        if all(name in options for options in idle):
            raise InputError(f"The option {name!r} would have no effect: it needs {idle[0][name]}.")


def settings_from(options: Mapping[str, Any], earlier: Settings | None = None) -> Settings:
    """The settings that the options give, alone or as changes to earlier ones. Each option must have an effect."""
    settings = earlier.from_dict(earlier.to_dict() | dict(options)) if earlier else make_settings(**options)
    refuse_idle(options, settings)
    return settings


def chosen_options(settings: Settings) -> list[str]:
    """The options that someone set in an object of their own. A run's settings were filled in by its fit."""
    if settings.extensions is not None or (settings.test_from and settings.likelihood):
        return []
    return [
        entry.name
        for entry in fields(settings)
        if entry.default is not MISSING and getattr(settings, entry.name) != entry.default
    ]
