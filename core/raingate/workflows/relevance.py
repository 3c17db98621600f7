"""Options that would have no effect on a fit are refused, so that nobody believes that they were used."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from typing import Any

from raingate.errors import InputError
from raingate.runs.settings import Settings
from raingate.workflows.kinds import KINDS
from raingate.workflows.settings import make_settings


def idle_options(settings: Settings) -> dict[str, str]:
    """The options whose values play no part in this model, each with what it needs."""
    return KINDS[settings.kind].idle_options(settings)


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
