"""From many series to their events and yearly losses. Arrays are (T, series), so that loops vectorise."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline, kernel
from raingate.risk.damage import Damage, charge
from raingate.risk.years import Lending


class Rule(NamedTuple):
    """How windows become events. The hazard is ``factor`` × a window's total or maximum, negated for lows."""

    factor: np.float32
    event_level: np.float32  # windows above this make up events
    threshold: np.float32  # an event that peaks above this is charged
    apart: int  # windows at most this many steps apart are one event
    steps: Array  # the time of each row


class Charges(NamedTuple):
    """What the events of some series cost."""

    annual: Array  # (series, years), with each year completed as `Lending` says
    largest: Array  # (series, years): the costliest event
    totals: Array  # (series,): over the period itself
    yearly: Array  # (series,): the mean loss a year
    events: Array  # (series,): the mean number a year
    by_row: Array  # (rows,): the first series' loss from the event that peaks there, or NaN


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
    ends = np.full((2, length + 1, width), nothing, values.dtype)
    start = np.empty(width, values.dtype)
    for first in range(0, rows, length):
        size = min(length, rows - first)
        this = first // length % 2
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
def charge_events(windows: Array, series: Array, rule: Rule, damage: Damage, lending: Lending) -> Charges:
    """Charge each event once, at its worst window. ``series`` numbers the first columns of ``windows``."""
    rows = len(windows)
    width = len(series)
    years = lending.borrowers.shape[1]
    annual = np.zeros((width, years))
    largest = np.zeros((width, years))
    totals = np.zeros(width)
    yearly = np.zeros(width)
    events = np.zeros(width)
    by_row = np.full(rows, np.nan)
    peak = np.zeros(width)  # of each series' open event, as an excess over the threshold
    peak_row = np.full(width, -1)
    last_step = np.zeros(width, np.int64)
    past = np.zeros(-(-width // 8) * 8, np.uint8)
    eights = past.view(np.uint64)  # most windows are harmless, and are dismissed eight at a time
    factor, event_level, threshold, apart, steps = rule
    own_year, slots, turns, lenders, borrowers = lending

    def add_to_year(i: int, year: int, loss: float) -> None:
        annual[i, year] += loss
        largest[i, year] = max(largest[i, year], loss)

    def close(i: int) -> None:
        row = peak_row[i]
        loss = charge(damage, peak[i])
        totals[i] += loss
        add_to_year(i, own_year[row], loss)
        slot = slots[row]
        yearly[i] += loss / lenders[slot]
        events[i] += 1 / lenders[slot]
        for place in range(years - lenders[slot]):
            if (series[i] + borrowers[slot, place]) % lenders[slot] == turns[row]:
                add_to_year(i, borrowers[slot, place], loss)
        if i == 0:
            by_row[row] = loss

    for t in range(rows):
        if own_year[t] < 0:
            continue
        for i in range(width):
            past[i] = windows[t, i] * factor > event_level
        for eight in range(len(eights)):
            flags = eights[eight]
            while flags:
                i = 8 * eight + int(np.int64(trailing_zeros(flags)) >> 3)
                flags &= flags - np.uint64(1)
                excess = windows[t, i] * factor - threshold
                begins = peak_row[i] < 0 or steps[t] - last_step[i] > apart
                if begins and peak[i] > 0:
                    close(i)
                if begins or excess > peak[i]:
                    peak[i] = excess
                    peak_row[i] = t
                last_step[i] = steps[t]
    for i in range(width):
        if peak[i] > 0:
            close(i)
    return Charges(annual, largest, totals, yearly, events, by_row)
