"""The reading options as keyword arguments, for type checkers and editors. `ReadOptions` says what each means."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import TypedDict


class ReadKeywords(TypedDict, total=False):
    area: float | None
    latitude: float | None
    columns: Mapping[str, str] | Sequence[str]
    units: Mapping[str, str] | Sequence[str]
    gauge: str | int | None
    sheet: str | None
    date_order: str | None
    decimal: str | None
    start_date: str | date | None
    calendar: str | None
    missing: Sequence[str | float]
    step: str | timedelta | None
    daily: bool | None
    keep_flagged: bool
    fill: str | None
    negative: str | None
    shift_flow: int
    drop_zero_runs: Sequence[str]
    first_date: str | date | int | None
    last_date: str | date | int | None
