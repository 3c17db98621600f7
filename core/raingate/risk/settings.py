"""The choices in a loss assessment."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from raingate.data.durations import parse_days
from raingate.errors import InputError, choose
from raingate.options import Options, option

STATISTICS = {"total": "total", "mean": "mean", "max": "maximum"}
MAX_SERIES = 10_000_000
MAX_DAMAGE_ROWS = 1000
MAX_MONEY = 1e18
_THRESHOLD = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\d\s.,].*)?", re.IGNORECASE)


def _flat(table: Any) -> Any:
    rows = table.to_numpy() if hasattr(table, "to_numpy") else table
    if isinstance(rows, str) or not hasattr(rows, "__iter__"):
        return rows
    return [cell for row in rows for cell in (row if hasattr(row, "__iter__") else [row])]


@dataclass(frozen=True, kw_only=True)
class LossSettings(Options):
    """Money is in any one currency. Levels are in the unit of the hazard."""

    window: float = option(
        3, "Days over which the hazard is measured, or a span such as 6h.", metavar="DAYS", parse=parse_days
    )
    statistic: str = option("total", "The hazard is the window's total, mean or max.")
    threshold: str | None = option(
        None,
        "Where losses start: a value (35, '35 mm' or '120 m3/s') or a percentile of the fitting "
        "period (99%). Default: where the damage table starts, or else 99% (1% for lows).",
        metavar="LEVEL",
    )
    below: bool = option(False, "Losses come from values below the threshold, as for low flow or frost.")
    every_day: bool = option(False, "Charge every window past the threshold, and not each event once.")
    fixed: float | None = option(None, "Loss from any event. Default: 0, or 1 if no rate is given either.")
    rate: float | None = option(None, "Further loss for each unit past the threshold. Default: 0.")
    damage: tuple[float, ...] = option((), "A damage table, in place of fixed and rate.", metavar="LEVEL,LOSS,...")
    damage_unit: str = option("", "The unit of the table's levels.", metavar="UNIT")
    level_unit: str = option(
        "",
        "Catchments: give levels in m3/s, ML/d, L/s or cfs. Default: the threshold's or the table's.",
        metavar="UNIT",
    )
    catchment_area: float | None = option(None, "For such a unit. Default: the run's own.", metavar="KM2")
    deductible: float = option(0.0, "Taken off each event's loss.")
    cap: float | None = option(None, "The most that one event costs, after the deductible.")
    currency: str = option("", "A symbol or word for amounts, such as £ or EUR.")
    start: str | None = option(None, "First day. Default: the end of the warm-up.", flag="--from", metavar="DATE")
    rain_scale: float = option(1.0, "Scenario: multiply rain by this.")
    pet_scale: float = option(1.0, "Scenario: multiply a catchment's PET by this.")
    temp_shift: float = option(0.0, "Scenario: add this many °C to a catchment's temperature.", metavar="DEGREES")
    match_observed: bool = option(True, "Leave out windows that lack an observation, unless all do.")
    persistence: bool = option(True, "Let errors persist from day to day, as they did in the fitting period.")
    series: int = option(100_000, "How many series to simulate.")
    seed: int = option(0, "The same seed gives the same result.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "damage", _flat(self.damage))
        super().__post_init__()
        choose(STATISTICS, self.statistic, "statistic")
        if not 0 < self.window < math.inf:
            raise InputError("The window must be longer than zero days.")
        if not 2 <= self.series <= MAX_SERIES:
            raise InputError(f"Simulate from 2 to {MAX_SERIES:,} series, not {self.series:,}.")
        if self.seed < 0:
            raise InputError("The seed must be zero or more.")
        if self.catchment_area is not None and not 0 < self.catchment_area < 1e7:
            raise InputError("The catchment's area must be above zero, and below 10 million km².")
        if len(self.currency) > 20:
            raise InputError("Give the currency as a symbol or a short word, such as £ or EUR.")
        for name in ("fixed", "rate", "deductible", "cap"):
            if not 0 <= (getattr(self, name) or 0) <= MAX_MONEY:
                raise InputError(f"The {name} amount must be from 0 to {MAX_MONEY:g}, not {getattr(self, name):g}.")
        if self.threshold is not None:
            self.threshold_parts()
        if self.damage:
            self._check_damage()

    @property
    def sign(self) -> int:
        """Times a level, it rises with the harm."""
        return -1 if self.below else 1

    def threshold_parts(self) -> tuple[float, str]:
        """The threshold's number, and its unit: "%" for a percentile, or empty."""
        text = str(self.threshold).strip() if self.threshold is not None else "1%" if self.below else "99%"
        if not (found := _THRESHOLD.fullmatch(text)) or not abs(number := float(found[1])) < 1e30:
            raise InputError(f"{text!r} is not a threshold. Write a value, as in 35.5 or 35 mm, or a percentile: 99%.")
        if found[2] == "%" and not 0 <= number <= 100:
            raise InputError(f"A percentile lies between 0% and 100%, and {text} does not.")
        return number, found[2] or ""

    @property
    def stated_units(self) -> dict[str, str]:
        """By what they were stated for. Most are empty."""
        written = self.threshold_parts()[1].replace("%", "")
        return {"level": self.level_unit, "damage table": self.damage_unit, "threshold": written}

    def damage_rows(self) -> list[tuple[float, float]]:
        """(level, loss), from the mildest level to the worst."""
        return sorted(zip(self.damage[::2], self.damage[1::2], strict=True), reverse=self.below)

    def _check_damage(self) -> None:
        if self.fixed is not None or self.rate is not None:
            raise InputError("Give either a damage table or a fixed loss and a rate, not both.")
        if len(self.damage) % 2 or not 4 <= len(self.damage) <= 2 * MAX_DAMAGE_ROWS:
            raise InputError(f"A damage table has from 2 to {MAX_DAMAGE_ROWS:,} rows, each a level and its loss.")
        rows = self.damage_rows()
        for level, loss in rows:
            if not (abs(level) < 1e30 and 0 <= loss <= MAX_MONEY):
                raise InputError(
                    f"The damage table's row {level:g}, {loss:g} needs a level and a loss of zero or more."
                )
        for (level, loss), (worse, next_loss) in pairwise(rows):
            if worse == level:
                raise InputError(f"The damage table gives the level {level:g} twice.")
            if next_loss < loss:
                hint = "" if self.below else " If low values do the harm, choose 'below'."
                raise InputError(
                    f"The damage table falls from {loss:g} at level {level:g} to {next_loss:g} at level {worse:g}. "
                    f"A worse event cannot cost less.{hint}"
                )
