"""Units as people spell them, and their conversion to mm/day and °C."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from raingate.data.durations import DAY
from raingate.errors import InputError
from raingate.numerics.arrays import Array

FLOW_UNITS = ("mm/day", "m³/s", "ML/day", "L/s", "cfs")  # in which results can be given
DEPTH = "depth"
VOLUME = "volume"
TEMPERATURE = "temperature"


@dataclass(frozen=True)
class Unit:
    """``(value + offset) * factor`` is in mm, m³ or °C. A rate is per so many ``seconds``; an amount is per row."""

    label: str
    kind: str
    factor: float
    seconds: float | None = None
    offset: float = 0.0

    def suits(self, role: str) -> bool:
        kinds = {"precip": (DEPTH,), "pet": (DEPTH,), "flow": (DEPTH, VOLUME)}
        return self.kind in kinds.get(role, (TEMPERATURE,))

    def standard(self, values: Array, area: float | None, step: float = DAY) -> Array:
        """Values in mm/day or °C, from rows ``step`` seconds long. A volume needs the area in km²."""
        per_day = 1.0 if self.kind == TEMPERATURE else DAY / (self.seconds or step)
        spread = 1000 * area if self.kind == VOLUME and area else 1.0
        return (values + self.offset) * (self.factor * per_day / spread)


_TENTH = r"(?:0[.,]1|1/10|tenths?(?:of)?(?:an?)?)"
_MM = r"(?:mm|millimet(?:re|er)s?)"
_CELSIUS = r"(?:(?:°|o|deg(?:ree)?s?)?(?:c|celsius|centigrade))"
_AMOUNTS = {
    rf"{_MM}|kg/?m-?2|l/m2": Unit("mm", DEPTH, 1),
    rf"{_TENTH}{_MM}|mm/10": Unit("0.1mm", DEPTH, 0.1),
    r"cm": Unit("cm", DEPTH, 10),
    r"m|met(?:re|er)s?": Unit("m", DEPTH, 1000),
    r"in|inch(?:es)?": Unit("in", DEPTH, 25.4),
    r"0[.,]01in(?:ch(?:es)?)?|hundredths(?:of)?(?:an)?inch(?:es)?": Unit("0.01in", DEPTH, 0.254),
    r"m3|cubicmet(?:re|er)s?": Unit("m3", VOLUME, 1),
    r"l|lit(?:re|er)s?": Unit("L", VOLUME, 0.001),
    r"ml|megalit(?:re|er)s?": Unit("ML", VOLUME, 1000),
    r"gl": Unit("GL", VOLUME, 1e6),
    r"ft3|cubicf(?:ee|oo)t": Unit("ft3", VOLUME, 0.3048**3),
    r"ac(?:re)?-?f(?:ee)?t": Unit("acre-ft", VOLUME, 43_560 * 0.3048**3),
}
_PERIODS = {"s|sec|second": ("s", 1), "h|hr|hour": ("h", 3600), "d|day|j|jour|tag": ("day", DAY)}
_WHOLE = {
    r"cfs|cusecs?": Unit("cfs", VOLUME, 0.3048**3, 1),
    r"cumecs?|cms": Unit("m3/s", VOLUME, 1, 1),
    r"lps": Unit("L/s", VOLUME, 0.001, 1),
    r"mm/(?:month|mon|mo)": Unit("mm/month", DEPTH, 1, 365.25 / 12 * DAY),
    _CELSIUS: Unit("°C", TEMPERATURE, 1),
    _TENTH + _CELSIUS: Unit("0.1°C", TEMPERATURE, 0.1),
    r"(?:°|o|deg(?:ree)?s?)?(?:f|fahrenheit)": Unit("°F", TEMPERATURE, 5 / 9, offset=-32),
    r"(?:°|deg(?:ree)?s?)?(?:k|kelvin)": Unit("K", TEMPERATURE, 1, offset=-273.15),
}
_OTHER = re.compile(
    r"[(\[].*[)\]]|.{0,8}[/%°].{0,8}|.{1,8}-[123]|[hk]?pa|mb|mbar|pp[bm]|deg(rees)?|units?|\d+[sdn]", re.I
)
_FOR_DEPTH = {"mm": "mm", "in": "inches", "0.1mm": "tenths of a mm", "m": "metres"}
_FOR_FLOW = {"mm/day": "mm/day", "m3/s": "m³/s", "L/s": "L/s", "cfs": "cfs", "ML/day": "ML/day", "in/day": "in/day"}
_FOR_TEMPERATURE = {"C": "°C", "F": "°F", "K": "K", "0.1C": "tenths of a °C"}


def usual_units(role: str) -> dict[str, str]:
    """The choices to offer, as typed and as shown."""
    return {"precip": _FOR_DEPTH, "pet": _FOR_DEPTH, "flow": _FOR_FLOW}.get(role, _FOR_TEMPERATURE)


def parse_unit(text: str) -> Unit | None:
    """``m³/s``, ``m3 s-1``, ``m^3.s^-1``, ``m3_per_s`` and ``cumecs`` are one unit."""
    text = unicodedata.normalize("NFKC", text[:60]).lower().replace("−", "-")
    text = re.sub(r"[\s_^*·]|(?<!\d)\.|\.(?!\d)", "", text).replace("per", "/")
    for pattern, unit in (_WHOLE | _AMOUNTS).items():
        if re.fullmatch(pattern, text):
            return unit
    for period, (label, seconds) in _PERIODS.items():
        if rate := re.fullmatch(rf"(.+?)/?(?:{period})(?:-?1)?", text):
            for pattern, unit in _AMOUNTS.items():
                if re.fullmatch(pattern, rate[1]):
                    return Unit(f"{unit.label}/{label}", unit.kind, unit.factor, seconds)
    return None


def is_discharge(text: str) -> bool:
    return (unit := parse_unit(text)) is not None and unit.kind == VOLUME


def from_depth(text: str, area: float | None) -> tuple[str, float]:
    """A unit of flow as it is shown, and how many of it make 1 mm/day over an area in km²."""
    unit = parse_unit(text)
    if unit and unit.label in ("mm", "mm/day"):
        return "mm/day", 1.0
    if not unit or unit.kind != VOLUME:
        raise InputError(f"{text!r} is not a unit of flow. Use one of: {', '.join(FLOW_UNITS)}.")
    if not area:
        raise InputError(f"To give flow in {text}, Raingate needs the catchment's area in km², and this run has none.")
    return unit.label.replace("m3", "m³"), float(1 / unit.standard(np.ones(1), area)[0])


def without_unit(name: str) -> str:
    """A column's name less a bracketed unit, which its values may no longer be in."""
    found = re.fullmatch(r"(.+?)\s*[(\[]([^(\[]+)[)\]]", name)
    return found[1] if found and parse_unit(found[2]) else name


def with_unit(name: str, unit: str) -> str:
    """As in "Rain (mm/day)"."""
    return name if not unit or name.endswith(f"({unit})") else f"{without_unit(name)} ({unit})"


def looks_like_unit(text: str) -> bool:
    return len(text) < 40 and bool(parse_unit(text) or _OTHER.fullmatch(text))
