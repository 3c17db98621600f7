"""The unit of a hazard's levels: the record's own, or one that the user's threshold or damage table is in."""

import math
import re
from typing import NamedTuple

from raingate.data.units import from_depth, is_discharge, parse_unit
from raingate.errors import InputError, argument
from raingate.prediction.prediction import Prediction
from raingate.risk.settings import LossSettings

HEIGHTS = re.compile(r"c?m|met(re|er)s?|ft|f(ee|oo)t|m ?(aod|ahd|asl|od)", re.IGNORECASE)


class LevelUnit(NamedTuple):
    label: str
    factor: float = 1.0  # from the record's unit


def _spelling(unit: str) -> str:
    if known := parse_unit(unit):
        return known.label
    plain = unit.casefold().translate(str.maketrans("³µμ", "3uu"))
    return re.sub(r"[\s^]", "", plain)


def _resolve(given: str, what: str, prediction: Prediction, settings: LossSettings) -> LevelUnit:
    total = settings.statistic == "total"
    recorded = prediction.unit
    own = LevelUnit(recorded.removesuffix("/day") if total else recorded)
    accepted = {own.label, *((recorded, recorded.removesuffix("/day")) if settings.window == 1 else ())}
    if not (given and recorded) or _spelling(given) in map(_spelling, accepted):
        return own
    mismatch = f"The {what} is in {given}, but the hazard is in {own.label}."
    unit = parse_unit(given)
    if prediction.is_flow and HEIGHTS.fullmatch(given):
        raise InputError(f"{mismatch} Turn river heights into flows with the gauge's rating curve.")
    if not (unit and prediction.is_flow and is_discharge(given)):
        raise InputError(f"{mismatch} Convert it to {own.label}.")
    if settings.window != 1 and total == bool(unit.seconds):
        remedy = "Measure the mean or the maximum, or take one day." if total else "Measure the total, or take one day."
        raise InputError(f"{mismatch} {'A total is an amount, not a rate' if total else 'That is an amount'}. {remedy}")
    if not (area := settings.catchment_area or prediction.area):
        raise InputError(f"{mismatch} To convert it, give the catchment's area: {argument('catchment_area')}.")
    return LevelUnit(*from_depth(given, area))


def level_unit(prediction: Prediction, settings: LossSettings) -> LevelUnit:
    """Whatever units are stated must be the same."""
    stated = settings.stated_units
    found = {what: _resolve(unit, what, prediction, settings) for what, unit in stated.items() if unit}
    (first, unit), *others = found.items() or [("", _resolve("", "", prediction, settings))]
    for what, other in others:
        if not math.isclose(other.factor, unit.factor):
            raise InputError(f"The {first} is in {stated[first]}, but the {what} is in {stated[what]}. Use one unit.")
    return unit
