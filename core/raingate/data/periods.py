"""Which rows warm a model up, fit it and test it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from raingate.errors import InputError
from raingate.numerics.arrays import Array

WARM_UP = "warm-up"
FITTING = "fitting"
HELD_OUT = "held-out"
HELD_OUT_SHARE = 0.3


def row_at(index: pd.Index, when: object) -> int:
    """The first row on or after a date or, in an undated table, a row number."""
    text = str(when).strip()
    if pd.api.types.is_integer_dtype(index):
        if not text.isdecimal():
            raise InputError(f"This table has no dates, so give a row number in place of {text!r}.")
        return int(index.searchsorted(int(text)))
    try:
        if re.fullmatch(r"\d{4}([-/]\d\d?([-/]\d\d?([ T].+)?)?)?", text):
            return int(index.slice_indexer(text).start)
    except (ValueError, TypeError, KeyError):
        pass
    raise InputError(f"{text!r} is not a date. Write it year first, as in 2001-12-31.")


def row_label(index: pd.Index, row: int) -> str:
    """A row's date or number, as `row_at` reads it."""
    return str(index[row]).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Periods:
    """Rows before ``fit_start`` warm up, and rows from ``test_start`` are held out."""

    fit_start: int
    test_start: int
    rows: int

    @property
    def labels(self) -> Array:
        sizes = np.diff([0, self.fit_start, self.test_start, self.rows])
        return np.repeat(np.array([WARM_UP, FITTING, HELD_OUT], dtype=object), sizes)

    def test_from(self, index: pd.Index) -> str:
        """The setting that gives this split."""
        return row_label(index, self.test_start) if self.test_start < self.rows else "none"


def split(index: pd.Index, observed: Array, test_from: str | None, fit_start: int = 0) -> Periods:
    """Split a record. By default the last 30% of the rows that have an observation are held out."""
    rows = len(index)
    if test_from is None:
        seen = fit_start + np.flatnonzero(~np.isnan(observed[fit_start:]))
        test_start = int(seen[int(len(seen) * (1 - HELD_OUT_SHARE))]) if len(seen) else rows
    elif test_from.lower() == "none":
        test_start = rows
    elif (test_start := row_at(index, test_from)) >= rows:
        raise InputError(f"The held-out period starts on {test_from}, after the record ends ({row_label(index, -1)}).")
    return Periods(min(fit_start, test_start), test_start, rows)
