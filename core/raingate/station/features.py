"""The network's inputs, in their own units: columns, their lags and rolling means, and the season."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.timeline import Timeline

YEAR = "time of year"
DAY = "time of day"
_LEAST_SHARE = 0.8  # of a rolling window that must have values


@dataclass(frozen=True)
class Feature:
    """``source`` is a column or, for a sine or cosine, `YEAR` or `DAY`.

    A neighbour is a lag that costs no rows: where it is missing, the row's own value stands in.
    """

    source: str
    kind: Literal["value", "lag", "neighbour", "mean", "sine", "cosine"] = "value"
    steps: int = 0

    @property
    def is_cycle(self) -> bool:
        return self.kind in ("sine", "cosine")

    def wave(self, turns: Array) -> Array:
        return (np.sin if self.kind == "sine" else np.cos)(2 * np.pi * turns)

    @property
    def label(self) -> str:
        offset = f"lag {self.steps}" if self.steps > 0 else f"lead {-self.steps}"
        day = "previous day" if self.steps > 0 else "next day"
        detail = {"lag": offset, "neighbour": day, "mean": f"mean of {self.steps}"}.get(self.kind, self.kind)
        return self.source if self.kind == "value" else f"{self.source} ({detail})"


def find_column(record: Record, name: str) -> str:
    """The column with this name or, failing that, the one that differs only in case and outer spaces."""
    columns = list(record.frame)
    alike = [name] if name in columns else [c for c in columns if c.strip().casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise InputError(f"There is no column of numbers called {name!r}. The table has: {', '.join(columns)}.")
    return alike[0]


def phase(index: pd.Index, cycle: str) -> Array:
    """How far through the year or the day each row falls, from 0 to 1."""
    if not isinstance(index, pd.DatetimeIndex):
        raise InputError(f"The {cycle} is a predictor, but this table has no dates.")
    of_day = np.asarray((index - index.normalize()) / pd.Timedelta(days=1))
    return of_day if cycle == DAY else np.asarray((index.day_of_year - 1 + of_day) / (365 + index.is_leap_year))


def cycles(index: pd.Index, least_turns: float) -> list[str]:
    """The cycles that these rows resolve, and span at least so many times."""
    timeline = Timeline.of(index)
    lengths = {YEAR: 365.0, DAY: 1.0} if timeline.dated else {}
    span = timeline.days[-1] + timeline.step
    return [name for name, days in lengths.items() if timeline.step < days / 2 + 1e-6 and span >= least_turns * days]


def clock(record: Record) -> Array:
    """Each row's time in whole steps. In a model's calendar the days follow on, although their dates skip."""
    timeline = Timeline.of(record.frame.index)
    if record.calendar == "standard" or timeline.step > 1:
        return timeline.steps
    gaps = np.diff(timeline.steps)
    return np.r_[0, np.cumsum(np.where(gaps == 1 + round(1 / timeline.step), 1, gaps))]


def evaluate(features: Sequence[Feature], record: Record) -> Array:
    """(rows, features), with NaN where one is missing. Lags and means go by time, so they never reach over a gap."""
    table = np.empty((len(features), len(record.frame)))
    times = clock(record)
    for column, feature in zip(table, features, strict=True):
        if feature.is_cycle:
            column[:] = feature.wave(phase(record.frame.index, feature.source))
            continue
        values = record.frame[find_column(record, feature.source)].to_numpy(np.float64)
        values = np.where(np.isfinite(values), values, np.nan)
        if feature.kind in ("lag", "neighbour"):
            earlier = np.searchsorted(times, times - feature.steps).clip(max=len(times) - 1)
            lagged = np.where(times[earlier] == times - feature.steps, values[earlier], np.nan)
            values = lagged if feature.kind == "lag" else np.where(np.isnan(lagged), values, lagged)
        elif feature.kind == "mean":
            first = np.searchsorted(times, times - feature.steps + 1)
            totals, counts = (np.r_[0, np.cumsum(part)] for part in (np.nan_to_num(values), ~np.isnan(values)))
            count = counts[1:] - counts[first]
            values = (totals[1:] - totals[first]) / np.where(count >= _LEAST_SHARE * feature.steps, count, np.nan)
        column[:] = values
    return table.T
