"""Loss options that would have no effect."""

from collections.abc import Mapping
from typing import Any

from raingate.data.units import is_discharge
from raingate.errors import InputError
from raingate.risk.settings import LossSettings

_MAY_STATE_A_UNIT = {"threshold", "damage", "damage_unit", "level_unit"}


def idle_options(settings: LossSettings, alternatives: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """The options that play no part in the baseline or in any alternative, each with what it needs."""
    changed = {name for changes in alternatives.values() for name in changes}
    idle = {}
    if not settings.damage and "damage" not in changed:
        idle["damage_unit"] = "a damage table"
    if not any(map(is_discharge, settings.stated_units.values())) and not changed & _MAY_STATE_A_UNIT:
        idle["catchment_area"] = "levels in a unit of discharge, such as m3/s"
    return idle


def refuse_idle(
    given: Mapping[str, Any], settings: LossSettings, alternatives: Mapping[str, Mapping[str, Any]]
) -> None:
    """Raise `InputError` if one of the ``given`` options plays no part."""
    for name, need in idle_options(settings, alternatives).items():
        if given.get(name):
            raise InputError(f"The option {name!r} would have no effect: it needs {need}.")
