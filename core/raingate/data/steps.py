"""The time between rows."""

import numpy as np
import pandas as pd

from raingate.data.durations import DAY


def step_seconds(index: pd.Index) -> float | None:
    """The commonest gap between rows, or None if they are undated. Months count as 30 days."""
    if not isinstance(index, pd.DatetimeIndex):
        return None
    if len(index) < 2:
        return DAY
    gaps = np.diff(index.to_numpy()) / np.timedelta64(1, "s")
    return float(pd.Series(np.where((gaps >= 28 * DAY) & (gaps <= 31 * DAY), 30 * DAY, gaps)).mode().iloc[0])


def column_step(column: pd.Series, row_step: float) -> float:
    """The seconds between a column's values. They exceed ``row_step`` where, say, hourly rows hold PET once a day."""
    times = column.index[column.notna()]
    if row_step >= DAY or len(times) < 3 or len(times) == len(column):
        return row_step
    usual = step_seconds(times) or row_step
    gaps = np.diff(times.to_numpy()) / np.timedelta64(1, "s")
    regular = not DAY % usual and not (gaps % usual).any()
    return max(usual, row_step) if regular else row_step


def daily_means(column: pd.Series) -> pd.Series:
    """The mean of each day, and NaN for a day that lacks any of its steps. A daily column comes back as it is."""
    step = step_seconds(column.index) or DAY
    if step >= DAY:
        return column
    days = column.groupby(column.index.normalize())
    return days.mean().where(days.count() >= DAY // step)
