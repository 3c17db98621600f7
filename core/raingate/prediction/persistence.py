"""Day-to-day persistence: how the normal scores of the predictive CDF are correlated in time.

The score is white noise plus up to three first-order autoregressions, so its correlation at a lag of k days
is the sum of share × exp(-k / days) over the memories. The model's own distribution for each day is unchanged.
"""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
import scipy
from scipy.special import log_ndtr

from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.prediction.timeline import Timeline

MAX_MEMORIES = 3
_ORDERS = 12  # terms of the Hermite series that corrects for censoring
_OUTLIER = 4.5  # scores are clipped here, so that one wild day cannot set the correlation
_MIN_PAIRS = 30
_LONGEST_LAG = 1100.0  # days


class Memory(NamedTuple):
    share: float  # of the variance of the scores
    days: float  # for the correlation to fall by a factor of e


class Persistence:
    """Its memories are found on first use, so that a fit which draws no series never pays for them.

    ``stream`` says whose errors these are. At one seed, predictions share random numbers only if they share it.
    """

    def __init__(self, find: Callable[[], tuple[Memory, ...]], stream: int = 0) -> None:
        self._find = find
        self.stream = stream

    @classmethod
    def known(cls, *memories: tuple[float, float]) -> Self:
        """From (share, days) pairs. With none, days are independent."""
        return cls(lambda: tuple(Memory(*memory) for memory in memories))

    @cached_property
    def memories(self) -> tuple[Memory, ...]:
        return self._find()

    def correlation(self, lags: Array) -> Array:
        """At lags above zero, in days."""
        return sum((share * np.exp(-lags / days) for share, days in self.memories), np.zeros(np.shape(lags)))

    def recursion(self, days: Array) -> Array:
        """Coefficients (T, 7) that make a series of scores from one standard normal e a row, across any gaps.

        With decays d, gains g and spread s: state *= d; score = sum(state) + s e; state += g e.
        """
        unused = [Memory(0.0, 1.0)] * (MAX_MEMORIES - len(self.memories))
        shares, scales = np.array([*self.memories, *unused], np.float64).T
        return _innovations(shares.copy(), np.exp(-np.diff(days, prepend=-np.inf)[:, None] / scales))


@kernel
def _innovations(shares: Array, decays: Array) -> Array:
    """The Kalman filter of the memories, which is the Cholesky factor of the scores' correlation matrix."""
    size = len(shares)
    table = np.empty((len(decays), 2 * size + 1))
    unknown = np.zeros((size, size))
    for t in range(len(decays)):
        variance = max(1 - shares.sum(), 1e-9)
        for i in range(size):
            unknown[i, i] -= shares[i]
            covariance = shares[i]
            for j in range(size):
                unknown[i, j] *= decays[t, i] * decays[t, j]
                covariance += unknown[i, j]
            unknown[i, i] += shares[i]
            table[t, i] = decays[t, i]
            table[t, size + i] = covariance
            variance += covariance
        table[t, -1] = math.sqrt(variance)
        for i in range(size):
            table[t, size + i] /= table[t, -1]
        for i in range(size):
            for j in range(size):
                unknown[i, j] -= table[t, size + i] * table[t, size + j]
    return table


def correlations(scores: Array, floors: Array, steps: Array, edges: Array) -> tuple[Array, Array]:
    """The correlation of the scores in each band of lags [edges[i], edges[i + 1]), and the number of pairs in it.

    A score at its floor is censored: the day was dry. It is replaced by its expected value, which weakens the
    correlation by an amount that Mehler's formula gives exactly, and that is undone here.
    """
    floors = np.clip(floors, -8.0, 8.0)
    density = np.exp(-(floors**2) / 2) / math.sqrt(2 * math.pi)
    expected = -density / np.exp(log_ndtr(floors))
    filled = np.clip(np.where(scores <= floors, expected, scores), -_OUTLIER, _OUTLIER)
    hermite = np.polynomial.hermite_e.hermevander(floors, _ORDERS - 1).T
    terms = density * (floors - expected) * hermite
    terms[0] += np.exp(log_ndtr(-floors))
    terms[1:] += density * hermite[:-1]
    terms /= np.sqrt(np.cumprod(np.arange(1.0, _ORDERS + 1)))[:, None]

    series = np.vstack([np.ones_like(filled), filled, terms])
    running = np.pad(np.cumsum(series, axis=1), ((0, 0), (1, 0)))
    reached = [np.einsum("kt,kt->k", series, running[:, np.searchsorted(steps, steps + edge)]) for edge in edges]
    products = np.diff(reached, axis=0)
    squares = (series**2).sum(axis=1)
    scale = max(squares[1] / squares[2:].sum(), 1e-12)  # 1 for a calibrated model
    grid = np.linspace(-0.6, 1, 801)
    curves = np.maximum.accumulate(products[:, 2:] @ grid ** np.arange(1, _ORDERS + 1)[:, None], axis=1)
    found = np.array([np.interp(seen / scale, curve, grid) for seen, curve in zip(products[:, 1], curves, strict=True)])
    return np.where(products[:, 0] > 0, found, np.nan), products[:, 0]


def estimate(scores: Array, floors: Array, timeline: Timeline) -> tuple[Memory, ...]:
    """Fit memories to the correlations of the scores, keeping only as many as the record supports."""
    steps = timeline.steps
    longest = max(min(_LONGEST_LAG / timeline.step, steps[-1] / 4), 2.0)
    edges = np.unique(np.rint(np.geomspace(1, longest, 24)).astype(np.int64))
    found, pairs = correlations(scores, floors, steps, edges)
    usable = pairs >= _MIN_PAIRS
    if not usable.any():
        return ()
    found = found[usable]
    pairs = pairs[usable]
    first = edges[:-1][usable]
    widths = np.diff(edges)[usable]

    # Roughly Bartlett's standard errors: what persists at shorter lags leaves fewer independent pairs.
    memory = 1 + 2 * (np.cumsum(found.clip(0) ** 2 * widths) - found.clip(0) ** 2 * widths)
    errors = np.sqrt(memory * np.minimum(memory, widths) / pairs)
    scales = np.geomspace(0.4, max(longest, 3.0), 22)
    decay = np.exp(-1 / scales)
    bands = decay ** first[:, None] * (1 - decay ** widths[:, None]) / ((1 - decay) * widths[:, None])
    design = np.vstack([np.column_stack([bands / errors[:, None], np.zeros_like(errors)]), [1e5] * (len(scales) + 1)])
    target = np.append(found / errors, 1e5)  # the last column is white noise, and the last row makes shares sum to 1

    def fitted(chosen: tuple[int, ...]) -> tuple[float, tuple[Memory, ...]]:
        shares, misfit = scipy.optimize.nnls(design[:, [*chosen, -1]], target)
        memories = (Memory(float(s), float(scales[c] * timeline.step)) for s, c in zip(shares, chosen, strict=False))
        return misfit**2 + 4 * len(chosen), tuple(memory for memory in memories if memory.share > 0)

    choices = (chosen for count in range(MAX_MEMORIES + 1) for chosen in combinations(range(len(scales)), count))
    return min(map(fitted, choices))[1]
