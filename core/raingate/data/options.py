"""What a user can say about files: the answers to every question that a file can leave open."""

from dataclasses import dataclass

from raingate.data.durations import DAY, parse_step, step_text
from raingate.errors import InputError, choose
from raingate.options import Options, option

ROLES = {
    "precip": "rain",
    "pet": "potential evaporation",
    "flow": "flow",
    "temp": "mean temperature",
    "tmax": "maximum temperature",
    "tmin": "minimum temperature",
}
WATER = ("precip", "pet", "flow")
FILLS = {"seasonal": "Fill with the mean for the time of year", "zero": "Fill rain with zero"}
NEGATIVES = {"missing": "Treat them as missing", "zero": "Set them to zero"}
DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
DECIMALS = {"point": "A point, as in 1,234.5", "comma": "A comma, as in 1.234,5"}
CALENDARS = {"standard": "Real dates", "365_day": "No leap days", "360_day": "Twelve months of 30 days"}


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    area: float | None = option(None, "Catchment area in km², to turn discharge into mm/day.", metavar="KM2")
    latitude: float | None = option(None, "Degrees north, to compute PET from temperature.", metavar="DEGREES")
    columns: dict[str, str] = option(
        {},
        f"Give a column a role: date, {', '.join(ROLES)}. ROLE=none leaves a role empty.",
        flag="--column",
        metavar="ROLE=NAME",
    )
    units: dict[str, str] = option(
        {}, "A column's unit, such as mm, in, 0.1mm, m3/s, L/s, cfs, ML/d, C, F, K.", flag="--unit", metavar="NAME=UNIT"
    )
    gauge: str | None = option(None, "Which gauge or basin to read from a file of several.", metavar="ID")
    sheet: str | None = option(None, "Which sheet of a workbook to read.", metavar="NAME")
    date_order: str | None = option(None, "How to read 01/02/2003: dmy, mdy or ymd.", metavar="ORDER")
    decimal: str | None = option(None, "The decimal mark, where 1,234 could be either: point or comma.", metavar="MARK")
    start_date: str | None = option(None, "The first day of a daily file that has no dates.", metavar="DATE")
    calendar: str | None = option(None, "A climate model's calendar: standard, 365_day or 360_day.", metavar="NAME")
    missing: tuple[str, ...] = option((), "More codes that mean a missing value.", metavar="CODE,...")
    step: str | None = option(
        None, "The time step, such as 1h or 15min: any divisor of a day. A catchment's default is 1d.", metavar="STEP"
    )
    daily: bool | None = option(None, "Turn sub-daily rows into days. By default only a catchment's are.")
    keep_flagged: bool = option(False, "Keep values that their agency flags as gap-filled or suspect.")
    fill: str | None = option(
        None, "Fill missing rain: zero or seasonal. Missing PET then takes its seasonal mean.", metavar="METHOD"
    )
    negative: str | None = option(None, "Treat negative rain, PET and flow as zero or missing.", metavar="METHOD")
    shift_flow: int = option(0, "Move flow this many days later.", metavar="DAYS")
    drop_zero_runs: tuple[str, ...] = option(
        (), "Treat these columns' suspicious zeros as missing.", metavar="NAME,..."
    )
    first_date: str | None = option(None, "Leave out the rows before this date.", metavar="DATE")
    last_date: str | None = option(None, "Leave out the rows after this date.", metavar="DATE")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "columns", {role.lower(): name for role, name in self.columns.items()})
        for role in self.columns:
            choose({"date": "date"} | ROLES, role, "role")
        for value, table, what in (
            (self.fill, FILLS, "fill"),
            (self.negative, NEGATIVES, "treatment of negative values"),
            (self.date_order, DATE_ORDERS, "date order"),
            (self.decimal, DECIMALS, "decimal mark"),
            (self.calendar, CALENDARS, "calendar"),
        ):
            if value is not None:
                choose(table, value, what)
        if self.area is not None and not 0 < self.area < 1e7:
            raise InputError(f"The area must be above 0 and below 10 million km², not {self.area:g}.")
        if self.latitude is not None and not -90 <= self.latitude <= 90:
            raise InputError(f"The latitude must lie between -90 and 90 degrees, not {self.latitude:g}.")
        if self.step is not None:
            seconds = parse_step(self.step)
            object.__setattr__(self, "step", step_text(seconds))
            if self.daily and seconds < DAY:
                raise InputError(f"The rows cannot be both daily and on a step of {self.step}.")
        if abs(self.shift_flow) > 30:
            raise InputError("Flow can be shifted by at most 30 days.")
