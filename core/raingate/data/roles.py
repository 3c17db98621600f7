"""What a column is, from its name, and which unit it is in."""

import re
import unicodedata

import numpy as np

from raingate.data.units import looks_like_unit, parse_unit
from raingate.numerics.arrays import Array

_T = "(?:t|temp|temperature|airtemp|airtemperature|temperature2m|t2m|tas)"
# A whole name must fit, so `temp_lag24h` and `logQ` have no role. Earlier patterns win over later ones.
_NAMES = {
    "precip": (
        r"p|pr|pp|ppt|pcp|prcp|prec|precip|pr[eé]cipitations?|ptot|tp|rr|niederschlag|precipitaci[oó]n",
        r"rain|rainfall|pluie|regen|lluvia",
    ),
    "pet": (
        r"pet|pe|ep|e0|eo|et0|eto|etp|epot|etpot|potevap|(potential|pot|reference|ref)(et|evap|evaporation|evapotranspiration)",
        r"turc|oudin|penman|hargreaves|makkink|fao56|peti",
        r"et|e|evap|evaporation|evapotranspiration|verdunstung",
    ),
    "flow": (r"q|qo|qobs|flow|streamflow|riverflow|discharge|runoff|abfluss|d[eé]bit|caudal|qmm|qmmd|qls",),
    "temp": (rf"{_T}|tair|ta|tmean|tavg|tave|tg|tm|temperatur|température|temperatura",),
    "tmax": (rf"{_T}max(imum)?|max(imum)?{_T}|tx",),
    "tmin": (rf"{_T}min(imum)?|min(imum)?{_T}|tn",),
}
_FILLERS = {"obs", "observed", "measured", "gauged", "daily", "hourly", "total", "sum", "mean", "avg", "average"}
_FILLERS |= {"amount", "depth", "rate", "catchment", "basin", "areal", "in"}
_GLUED = {"qmm": "mm", "qmmd": "mm/day", "qls": "L/s"}  # airGR's names
_HOTTEST = {"temp": 45, "tmax": 57, "tmin": 42}


def _role(words: list[str]) -> tuple[str, int] | None:
    name = "".join(word for word in words if word not in _FILLERS and not re.fullmatch(r"[a-z]?\d{4,}[a-z]?", word))
    for role, patterns in _NAMES.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, name):
                return role, rank
    return None


def understand(name: str) -> tuple[tuple[str, int] | None, str]:
    """The role and rank, if any, and the unit, if any, in a name such as ``Rain (mm)`` or ``flow_m3_s``."""
    name = re.sub(r" #\d+$", "", unicodedata.normalize("NFKC", name))  # a repeated name has been numbered
    bracket = re.search(r"[(\[]([^)\]]*)[)\]]", name)
    unit = bracket[1].strip() if bracket and looks_like_unit(bracket[1].strip()) else ""
    bare = name.replace(bracket[0], " ") if bracket else name
    words = [word for word in re.split(r"[\s_,:]+|[-./](?=[^\W\d])", bare.lower()) if word]
    role = _role(words)
    for cut in range(1, 0 if unit else min(len(words), 6)):
        ending = " ".join(words[cut:])
        found = parse_unit(ending)
        head = _role(words[:cut])
        if ending == "in" and head and head[0] == "flow":  # an inflow
            return None, ""
        if found and head and found.suits(head[0]) and (ending != "m" or head[0] != "flow"):
            return head, found.label
    if role and unit and len("".join(words)) <= 2 and not ((found := parse_unit(unit)) and found.suits(role[0])):
        return None, unit  # P (hPa) is not rain
    return role, unit or (bracket[1].strip() if bracket and role else _GLUED.get("".join(words), ""))


def evident_unit(role: str, values: Array, rows_a_day: float) -> str:
    """mm or °C for an unlabelled column if the other usual units would be physically absurd. Never for flow."""
    seen = values[~np.isnan(values)]
    if role == "flow" or not len(seen):
        return ""
    if role in _HOTTEST:
        could_be_a_cold_spell_in_f = seen.mean() > 20 and len(seen) < 300 * rows_a_day
        could_be_standardised = abs(seen.mean()) < 0.2 and abs(seen.std() - 1) < 0.2
        possible = seen.min() > -70 and seen.max() <= _HOTTEST[role]
        return "°C" if possible and not could_be_a_cold_spell_in_f and not could_be_standardised else ""
    if rows_a_day > 1 and seen.mean() > 0.4:  # it could as well be a rate in mm/day
        return ""
    daily = seen.mean() * rows_a_day
    whole = bool((seen % 1 == 0).all())
    if role == "pet":  # 0.45 inches a day is more than any climate evaporates, and 0.9 mm less than nearly all
        return "mm" if 0.45 < daily < (9 if whole else 20) else ""
    return "mm" if 0.7 < daily < 30 and not whole else ""  # 0.7 inches a day is 6.5 m a year; tenths come whole
