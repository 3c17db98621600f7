"""Collect the losses of millions of simulated years in fixed memory, with the same result in any order."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel

_DROPPED_BITS = 12  # of a single-precision number: what remains names a bin 0.05% wide, at any size of loss
_KEPT_YEARS = 1_500_000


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
        """NaN if no whole year was simulated."""
        return np.append(self.values, np.nan)[np.searchsorted(self._cumulative, probability)]

    def exceedance(self, loss: float) -> float:
        """The chance of a larger loss."""
        return float(self.counts[self.values > loss].sum() / self.counts.sum()) if len(self.values) else np.nan

    def tail_mean(self, probability: float) -> float:
        """The mean of the years above this quantile."""
        shares = np.diff(np.maximum(self._cumulative, probability), prepend=probability)
        return float(shares @ self.values / (1 - probability)) if len(self.values) else np.nan

    def parameter_range(self, probabilities: Array) -> Array:
        """The 5% and 95% points, across parameter draws, of each quantile."""
        if not self.sample.size:
            return np.full((2, len(probabilities)), np.nan)
        draws, sizes = np.unique(self.draws, return_counts=True)
        own = [np.sort(self.sample[self.draws == draw], axis=None) for draw in draws]
        quantiles = np.array([losses[(probabilities * len(losses)).astype(int)] for losses in own])
        return np.quantile(quantiles, [0.05, 0.95], axis=0, weights=sizes, method="inverted_cdf")

    @cached_property
    def rank_range(self) -> Array:
        """The 5% and 95% points, across series, of the worst year, the second worst and so on."""
        ranked = np.sort(self.sample[:10_000])[:, ::-1]
        return np.quantile(ranked, [0.05, 0.95], axis=0) if ranked.size else np.zeros((2, 0))


class _Bins:
    def __init__(self, series: int, years: int) -> None:
        self.counts, self.tops = np.zeros(2 ** (31 - _DROPPED_BITS), np.int64), np.zeros(2 ** (31 - _DROPPED_BITS))
        self.sample = np.zeros((min(series, _KEPT_YEARS // max(years, 1)), years), np.float32)

    def add(self, series: Array, losses: Array) -> None:
        whole = np.ascontiguousarray(losses[: len(series), : self.sample.shape[1]])
        _count(whole, self.counts, self.tops)
        kept = series < len(self.sample)
        self.sample[series[kept]] = whole[kept]

    def result(self, draws: Array) -> YearlyLosses:
        used = np.flatnonzero(self.counts)
        return YearlyLosses(self.tops[used], self.counts[used], self.sample[: len(draws)], draws)


class Tally:
    """Any thread may add series."""

    def __init__(self, series: int, whole_years: int) -> None:
        self.totals, self.events = np.zeros(series), 0
        self.annual, self.largest = _Bins(series, whole_years), _Bins(series, whole_years)
        self._lock = threading.Lock()

    def add(self, series: Array, annual: Array, largest: Array, events: Array) -> None:
        with self._lock:
            self.totals[series] = annual[: len(series)].sum(axis=1)
            self.events += int(events[: len(series)].sum())
            self.annual.add(series, annual)
            self.largest.add(series, largest)
