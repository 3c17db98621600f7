"""Whether chains have mixed. Draws are (chains, draws, parameters)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from arviz_stats.base import array_stats

from raingate.numerics.arrays import Array

MOST_RHAT, LEAST_ESS = 1.01, 400


@dataclass(frozen=True, eq=False)
class Mixing:
    """Rank-normalised split R-hat, and effective sample sizes, for each parameter."""

    rhat: Array
    ess_bulk: Array
    ess_tail: Array

    @classmethod
    def of(cls, draws: Array) -> Self:
        def measure(values: Array) -> tuple[float, float, float]:
            tail = array_stats.ess(values, method="tail", prob=(0.05, 0.95))
            return array_stats.rhat(values), array_stats.ess(values, method="bulk"), tail

        with np.errstate(divide="ignore", invalid="ignore"):
            return cls(*np.array(list(map(measure, np.moveaxis(draws, 2, 0).copy())), np.float64).T)

    @property
    def good(self) -> bool:
        return bool(self.rhat.max() < MOST_RHAT and min(self.ess_bulk.min(), self.ess_tail.min()) > LEAST_ESS)


def quick_rhat(draws: Array) -> float:
    """The largest plain split R-hat: a cheap sign of whether `Mixing` is worth working out."""
    draws = np.clip(
        draws, *np.quantile(draws[:, :: 1 + draws.shape[1] // 100], [0.01, 0.99], axis=(0, 1))
    )  # as ranks would
    half = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :half], draws[:, -half:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0) + 1e-300
    return float(np.sqrt((half - 1) / half + halves.mean(axis=1).var(axis=0, ddof=1) / within).max())


def quick_worth(history: Array) -> float:
    """Roughly how many independent draws (draws, chains, parameters) are worth, from their lag-one correlation."""
    centred = history - history.mean(axis=(0, 1))
    lagged, spread = (centred[1:] * centred[:-1]).sum(axis=(0, 1)), np.square(centred).sum(axis=(0, 1))
    memory = np.median(lagged / (spread + 1e-300))
    return float(history.shape[0] * history.shape[1] * (1 - memory) / (1 + memory))


def autocorrelation(draws: Array, lags: int) -> Array:
    """(lags + 1, parameters), about the mean of all chains."""
    centred = draws - draws.mean(axis=(0, 1))
    power = np.abs(np.fft.rfft(centred, 2 * draws.shape[1], axis=1)) ** 2
    covariance = np.fft.irfft(power.mean(axis=0), axis=0)[: min(lags + 1, draws.shape[1])]
    return covariance / covariance[0]
