"""Changes that a user asks for. Each leaves a note in the record, and so in the run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from raingate.data.options import WATER, ReadOptions
from raingate.data.record import Record
from raingate.data.steps import daily_means
from raingate.data.table import named
from raingate.errors import InputError, argument
from raingate.numerics.arrays import Array


def runs(mask: Array) -> list[tuple[int, int]]:
    """The start and the end, exclusive, of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def seasonal_mean(column: pd.Series) -> pd.Series:
    """For each row, the mean of its calendar month at its time of day."""
    times = column.index
    monthly = column.groupby(times.month).transform("mean").fillna(column.mean())
    return column.groupby([times.month, times - times.normalize()]).transform("mean").fillna(monthly)


def suspicious_zeros(column: pd.Series, role: str) -> Array:
    """Zeros that look like a logger's gap: a dry spell that the climate rules out, or a river that stops dead.

    Spells are measured in whole days at any step. The result has one flag for each row.
    """
    if len(days := daily_means(column)) < len(column):
        return column.index.normalize().isin(days.index[suspicious_zeros(days, role)])
    values = column.to_numpy()
    zero = values == 0
    found = np.zeros(len(values), bool)
    if not zero.any() or not (values > 0).any():
        return found
    if role == "flow":
        low = np.quantile(values[values > 0], 0.1)
        dry = runs(zero)
        sudden = [(start, end) for start, end in dry if start > 0 and values[start - 1] > low]
        if zero.mean() < 0.05 and len(sudden) > 0.75 * len(dry):  # otherwise this river does run dry
            for start, end in sudden:
                found[start:end] = end - start >= 3
    else:
        usual = seasonal_mean((column > 0).astype(float).where(column.notna())).to_numpy()
        for start, end in runs(zero):
            found[start:end] = end - start >= 45 and usual[start:end].sum() > (30 if role == "precip" else 60)
    return found


def apply_remedies(record: Record, options: ReadOptions) -> Record:
    """The record with zeros, negatives, timing and gaps treated as the options ask, in that order."""
    frame = record.frame.copy()
    notes = list(record.notes)
    roles = {name: column.role for name, column in record.columns.items()}
    dated = isinstance(frame.index, pd.DatetimeIndex)
    if not dated and (options.fill or options.shift_flow or options.drop_zero_runs):
        raise InputError(f"Filling, shifting and finding runs of zeros need dates. Give {argument('start_date')}.")
    for wanted in options.drop_zero_runs:
        if (name := named(frame, wanted)) is None:
            raise InputError(f"There is no column called {wanted!r}.")
        zeros = suspicious_zeros(frame[name], roles[name])
        frame[name] = frame[name].mask(zeros)
        notes.append(f"{zeros.sum():,} suspicious zeros in {name} were treated as missing.")
    for name, role in roles.items():
        if options.negative and role in WATER and (below := frame[name] < 0).any():
            frame[name] = frame[name].mask(below, 0.0 if options.negative == "zero" else np.nan)
            notes.append(f"{below.sum():,} negative values of {name} were treated as {options.negative}.")
        if options.shift_flow and role == "flow":
            frame[name] = frame[name].shift(options.shift_flow, freq="D").reindex(frame.index)
            notes.append(f"{name} was moved by {options.shift_flow:+} days.")
        if options.fill and role in ("precip", "pet") and 0 < (gaps := frame[name].isna().sum()) < len(frame):
            zero = role == "precip" and options.fill == "zero"
            frame[name] = frame[name].fillna(0.0 if zero else seasonal_mean(frame[name]))
            notes.append(
                f"{gaps:,} missing values of {name} were filled with {'zero' if zero else 'the seasonal mean'}."
            )
    return replace(record, frame=frame, notes=tuple(notes))
