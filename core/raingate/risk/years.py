"""The one basis of every yearly figure: water years, or the seasons of a seasonal record.

A year is a row of slots, one for each time step of the calendar. Where a year lacks a slot, at the ends of the period
or in a gap, it borrows that slot from another year of the same series. The lender changes from series to series, so
on average each slot's loss is the mean over the years that have it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from raingate.data.periods import FITTING
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction

_DAYS = 365  # 29 February shares the slot of the day before
_SHORTEST_OFF_SEASON = 28  # days that no year covers. Anything shorter is a gap in the season.
_NEARLY_WHOLE = 0.9  # of a year's slots: one this complete is shown as an observed year


class Lending(NamedTuple):
    """Which years the loss on each row belongs to, in the form that a kernel takes."""

    year: Array  # (rows,): the row's own, or -1 if its window does not count
    slot: Array  # (rows,)
    turn: Array  # (rows,): its year's place among those that have its slot
    lenders: Array  # (slots,): how many years have each slot
    borrowers: Array  # (slots, years): the years that lack each slot come first


@dataclass(frozen=True, eq=False)
class Years:
    present: Array  # (years, slots): whether a window that counts ends there
    in_season: Array  # (slots,)
    lending: Lending
    first_day: int  # of the year, counted from 1 January as 0

    @classmethod
    def of(cls, dates: pd.DatetimeIndex, step: float, counted: Array, first_month: int) -> Self:
        """``step`` is in days. A water year starts in ``first_month``, and a season after its off-season."""
        slots = max(round(_DAYS / step), 1)
        calendar_slot = _calendar_slots(dates, slots)
        covered = np.bincount(calendar_slot[counted], minlength=slots) > 0
        in_season = _without_short_gaps(covered, max(_SHORTEST_OFF_SEASON * slots / _DAYS, 3))
        first_day = pd.DatetimeIndex([pd.Timestamp(2001, first_month, 1)])
        start = _calendar_slots(first_day, slots)[0] if in_season.all() else _end_of_longest_gap(in_season)
        slot = (calendar_slot - start) % slots
        labels, year = np.unique((dates.year - (calendar_slot < start))[counted], return_inverse=True)
        present = np.zeros((len(labels), slots), bool)
        present[year, slot[counted]] = True
        years = np.full(len(dates), -1, np.int64)
        years[counted] = year
        turn = (np.cumsum(present, axis=0) - 1)[years, slot]
        borrowers = np.ascontiguousarray(np.argsort(present.T, axis=1, kind="stable"))
        lending = Lending(years, slot, turn, present.sum(axis=0), borrowers)
        return cls(present, np.roll(in_season, -start), lending, int(start * _DAYS // slots))

    def __len__(self) -> int:
        return len(self.present)

    @cached_property
    def stretch(self) -> float:
        """What makes up for the slots of the season that no year has. For most records it is 1."""
        return float(self._season_slots / np.count_nonzero(self.lending.lenders))

    @property
    def covered(self) -> float:
        """How many years' or seasons' worth of windows count."""
        return float(self.present.sum() / self._season_slots)

    @property
    def complete(self) -> Array:
        """Whether each year has nearly all of its own slots."""
        return self.present.sum(axis=1) >= _NEARLY_WHOLE * np.count_nonzero(self.lending.lenders)

    @property
    def seasonal(self) -> bool:
        return not self.in_season.all()

    @property
    def share_of_year(self) -> float:
        return float(self.in_season.mean())

    @property
    def span(self) -> str:
        """As in "1 October to 30 September"."""
        last_slot = np.flatnonzero(self.in_season)[-1]
        last_day = self.first_day + int(np.ceil((last_slot + 1) * _DAYS / len(self.in_season))) - 1
        return f"{_date_text(self.first_day)} to {_date_text(last_day)}"

    @cached_property
    def _season_slots(self) -> int:
        """In a record of weeks or months, some slots are empty only because the steps are uneven."""
        coarse = len(self.in_season) < _DAYS
        return int(np.count_nonzero(self.lending.lenders if coarse else self.in_season))


def quietest_month(fitted: Prediction, below: bool) -> int:
    """The month, from 1 to 12, whose mean is furthest from harm. A water year that starts then splits few events."""
    if not isinstance(fitted.index, pd.DatetimeIndex):
        return 1
    seen = (fitted.period == FITTING) & ~np.isnan(fitted.observed)
    means = pd.Series(fitted.observed[seen]).groupby(fitted.index.month[seen]).mean()
    return int(means.idxmax() if below else means.idxmin()) if len(means) else 1


def _calendar_slots(dates: pd.DatetimeIndex, slots: int) -> Array:
    """Counted from 1 January."""
    if slots == 12:
        return np.asarray(dates.month - 1, np.int64)
    after_leap_day = dates.is_leap_year & (dates.day_of_year >= 60)
    days = dates.day_of_year - 1 - after_leap_day + (dates - dates.normalize()) / pd.Timedelta(days=1)
    return np.asarray(days * slots / _DAYS + 1e-6).astype(np.int64) % slots


def _gaps(covered: Array) -> tuple[Array, Array]:
    """For each covered slot: the slot, and how many uncovered ones lie just before it, round the calendar."""
    slots = np.flatnonzero(covered)
    return slots, np.diff(slots, prepend=slots[-1] - len(covered)) - 1


def _without_short_gaps(covered: Array, shortest: float) -> Array:
    in_season = np.ones(len(covered), bool)
    slots, lengths = _gaps(covered)
    for slot, length in zip(slots[lengths >= shortest], lengths[lengths >= shortest], strict=True):
        in_season[np.arange(slot - length, slot)] = False
    return in_season


def _end_of_longest_gap(in_season: Array) -> int:
    slots, lengths = _gaps(in_season)
    return int(slots[lengths.argmax()])


def _date_text(day: int) -> str:
    date = pd.Timestamp("2001-01-01") + pd.Timedelta(days=day % _DAYS)
    return f"{date.day} {date.month_name()}"
