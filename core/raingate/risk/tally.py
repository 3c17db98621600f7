"""Collect the losses of millions of simulated years in fixed memory, with the same result in any order."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.risk.events import Charges

_DROPPED_BITS = 12  # of a single-precision number: what remains names a bin 0.05% wide, at any size of loss
_KEPT_YEARS = 1_500_000
_KEPT_SERIES = 16  # whose windows are kept


@kernel
def _count(losses: Array, counts: Array, tops: Array) -> None:
    for loss in losses.ravel():
        place = (np.float32(loss).view(np.uint32) & 0x7FFFFFFF) >> _DROPPED_BITS  # zero may carry a sign
        counts[place] += 1
        tops[place] = max(tops[place], loss)


@dataclass(frozen=True, eq=False)
class YearlyLosses:
    """The distribution of a yearly figure. A fixed loss or a cap is exact, and any other is within 0.05%."""

    values: Array  # rising
    counts: Array
    sample: Array  # (series, years): the first series in full
    draws: Array  # the parameter draw behind each of those

    @cached_property
    def _cumulative(self) -> Array:
        return np.cumsum(self.counts) / self.counts.sum()

    def quantile(self, probability: Array | float) -> Array:
        return self.values[np.searchsorted(self._cumulative[:-1], probability)]

    def exceedance(self, loss: float) -> float:
        """The chance of a larger loss."""
        return float(self.counts[self.values > loss].sum() / self.counts.sum())

    def tail_mean(self, probability: float) -> float:
        """The mean of the years above this quantile."""
        shares = np.diff(np.maximum(self._cumulative, probability), prepend=probability)
        return float(shares @ self.values / (1 - probability))

    def parameter_range(self, probabilities: Array) -> Array:
        """The 5% and 95% points, across parameter draws, of each quantile."""
        draws, sizes = np.unique(self.draws, return_counts=True)
        own = [np.sort(self.sample[self.draws == draw], axis=None) for draw in draws]
        quantiles = np.array([losses[(probabilities * len(losses)).astype(int)] for losses in own])
        return np.quantile(quantiles, [0.05, 0.95], axis=0, weights=sizes, method="inverted_cdf")


class _Bins:
    def __init__(self, series: int, years: int) -> None:
        self.counts, self.tops = np.zeros(2 ** (31 - _DROPPED_BITS), np.int64), np.zeros(2 ** (31 - _DROPPED_BITS))
        self.sample = np.zeros((min(series, _KEPT_YEARS // years), years), np.float32)

    def add(self, series: Array, losses: Array) -> None:
        _count(losses, self.counts, self.tops)
        kept = series < len(self.sample)
        self.sample[series[kept]] = losses[kept]

    def result(self, draws: Array) -> YearlyLosses:
        used = np.flatnonzero(self.counts)
        return YearlyLosses(self.tops[used], self.counts[used], self.sample[: len(draws)], draws)


class Tally:
    """Any thread may add series."""

    def __init__(self, series: int, years: int) -> None:
        self.totals = np.zeros(series)  # over the period
        self.yearly = np.zeros(series)  # each series' mean over its years
        self.events = np.zeros(series, np.float32)
        self.annual = _Bins(series, years)
        self.largest = _Bins(series, years)
        self._windows: dict[int, Array] = {}
        self._lock = threading.Lock()

    def add(self, series: Array, charges: Charges) -> None:
        with self._lock:
            self.totals[series] = charges.totals
            self.yearly[series] = charges.yearly
            self.events[series] = charges.events
            self.annual.add(series, charges.annual)
            self.largest.add(series, charges.largest)

    def keep_windows(self, series: Array, windows: Array) -> None:
        for column in np.flatnonzero(series < _KEPT_SERIES):
            self._windows[int(series[column])] = windows[:, column].copy()

    @property
    def kept_windows(self) -> Array:
        """Those of the first few series, (rows, series)."""
        return np.column_stack([self._windows[number] for number in sorted(self._windows)])
