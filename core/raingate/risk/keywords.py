"""The loss options as keyword arguments, for type checkers and editors. `LossSettings` says what each means."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any, TypedDict


class LossKeywords(TypedDict, total=False):
    window: float | str
    statistic: str
    threshold: float | str | None
    below: bool
    every_day: bool
    fixed: float | None
    rate: float | None
    damage: Iterable[Any] | Path
    damage_unit: str
    level_unit: str
    catchment_area: float | None
    deductible: float
    cap: float | None
    currency: str
    start: str | date | None
    rain_scale: float
    pet_scale: float
    temp_shift: float
    match_observed: bool
    persistence: bool
    series: int
    seed: int
