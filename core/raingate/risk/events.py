"""From many series to their events and yearly losses. Arrays are (T, series), so that loops vectorise."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline, kernel
from raingate.risk.damage import Damage, charge


class Rule(NamedTuple):
    """A window is an exceedance if ``factor`` × its total or maximum is above ``limit``. Both are negated for lows."""

    factor: np.float32
    limit: np.float32
    apart: int  # exceedances at most this many steps apart are one event
    steps: Array  # the time of each row
    year: Array  # of the window that ends on each row, or -1 if it does not count


@inline
def _join(a: float, b: float, largest: bool) -> float:
    return max(a, b) if largest else a + b


@kernel
def roll(values: Array, length: int, largest: bool) -> None:
    """Replace each row with the total, or the largest, of the ``length`` rows that end there.

    Van Herk's method: a window is the end of one block of rows and the start of the next. The cost does not grow
    with the length, and there is no running sum to drift.
    """
    rows, width = values.shape
    nothing = -np.inf if largest else 0.0
    ends, start = np.full((2, length + 1, width), nothing, values.dtype), np.empty(width, values.dtype)
    for first in range(0, rows, length):
        size, this = min(length, rows - first), first // length % 2
        for row in range(size - 1, 0, -1):
            for i in range(width):
                ends[this, row, i] = _join(values[first + row, i], ends[this, row + 1, i], largest)
        for i in range(width):
            start[i] = nothing
        for row in range(size):
            for i in range(width):
                start[i] = _join(start[i], values[first + row, i], largest)
                values[first + row, i] = _join(start[i], ends[1 - this, row + 1, i], largest)


@kernel
def charge_events(windows: Array, rule: Rule, damage: Damage, years: int) -> tuple[Array, Array, Array, Array]:
    """For each series: its loss and largest event in each year, and its number of events.

    An event is charged once, at its worst window. Last comes the first series' charge on each row, or NaN.
    """
    rows, width = windows.shape
    annual, largest, counts = np.zeros((width, years)), np.zeros((width, years)), np.zeros(width, np.int64)
    charges, peak, peak_row = np.full(rows, np.nan), np.zeros(width), np.full(width, -1)
    last = np.zeros(width, np.int64)
    past = np.zeros(-(-width // 8) * 8, np.uint8)
    eights = past.view(np.uint64)  # most windows are harmless, and are dismissed eight at a time
    factor, limit, apart, steps, year = rule

    def close(i: int) -> None:
        loss, row = charge(damage, peak[i]), peak_row[i]
        annual[i, year[row]] += loss
        largest[i, year[row]] = max(largest[i, year[row]], loss)
        counts[i] += 1
        if i == 0:
            charges[row] = loss

    for t in range(rows):
        if year[t] < 0:
            continue
        for i in range(width):
            past[i] = windows[t, i] * factor > limit
        for eight in range(len(eights)):
            flags = eights[eight]
            while flags:
                i = 8 * eight + int(np.int64(trailing_zeros(flags)) >> 3)
                flags &= flags - np.uint64(1)
                excess = windows[t, i] * factor - limit
                begins = peak_row[i] < 0 or steps[t] - last[i] > apart
                if begins and peak_row[i] >= 0:
                    close(i)
                if begins or excess > peak[i]:
                    peak[i], peak_row[i] = excess, t
                last[i] = steps[t]
    for i in range(width):
        if peak_row[i] >= 0:
            close(i)
    return annual, largest, counts, charges
