"""Whether chains have mixed. Draws are (chains, draws, parameters)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map

MOST_RHAT = 1.01
LEAST_ESS = 400


@dataclass(frozen=True, eq=False)
class Mixing:
    """Rank-normalised split R-hat, and effective sample sizes, for each parameter (Vehtari et al., 2021)."""

    rhat: Array
    ess_bulk: Array
    ess_tail: Array

    @classmethod
    def of(cls, draws: Array) -> Self:
        """From draws shaped (chains, draws, parameters). Each field is then (parameters,)."""
        count = draws.shape[0] * (draws.shape[1] // 2 * 2)
        scores = ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4))  # of ranks 1, 1.5, 2 and so on

        def normalised(values: Array) -> Array:
            _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
            return scores[2 * np.cumsum(ties) - ties - 1][places]

        def measure(values: Array) -> tuple[float, float, float]:
            halves = _halves(values)
            bulk = normalised(halves)
            folded = normalised(abs(halves - np.median(halves)))
            tails = (_ess(1.0 * (halves <= end)) for end in np.quantile(values, [0.05, 0.95]))
            with np.errstate(divide="ignore", invalid="ignore"):
                return float(max(_rhat(bulk), _rhat(folded))), _ess(bulk), min(tails)

        return cls(*np.array(parallel_map(measure, np.moveaxis(draws, 2, 0).copy()), np.float64).T)

    @property
    def good(self) -> bool:
        return bool(self.rhat.max() < MOST_RHAT and min(self.ess_bulk.min(), self.ess_tail.min()) > LEAST_ESS)


def _halves(draws: Array) -> Array:
    """Each chain as two, so that a drift within it shows as disagreement."""
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _rhat(chains: Array) -> Array:
    length = chains.shape[1]
    within = chains.var(axis=1, ddof=1).mean(axis=0)
    return np.sqrt((length - 1) / length + chains.mean(axis=1).var(axis=0, ddof=1) / within)


def _autocovariance(centred: Array) -> Array:
    """By lag, averaged over the chains."""
    length = centred.shape[1]
    size = min(factor * 2 ** (2 * length // factor).bit_length() for factor in (2, 3, 5))  # a quick length
    spectrum = np.fft.rfft(centred, size, axis=1)
    return np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=0), size, axis=0)[:length] / length


def _ess(chains: Array) -> float:
    """Geyer's estimate: sum the autocorrelations in pairs while the pairs stay positive, never letting them rise."""
    if np.ptp(chains) == 0:
        return chains.size
    length = chains.shape[1]
    means = chains.mean(axis=1, keepdims=True)
    covariance = _autocovariance(chains - means)
    correlation = 1 - (covariance[0] * length / (length - 1) - covariance) / (covariance[0] + means.var(ddof=1))
    correlation[0] = 1.0
    pairs = correlation[: max((length - 1) // 2, 1) * 2].reshape(-1, 2).sum(axis=1)
    used = int(np.append(pairs[:-1] <= 0, True).argmax())
    memory = 2 * np.minimum.accumulate(pairs[:used]).sum() - 1 + max(correlation[2 * used], 0.0)
    return chains.size / max(memory, 1 / np.log10(chains.size))


def rhat_text(rhat: float) -> str:
    """Never rounded up to the limit that it is under."""
    return f"{min(rhat, MOST_RHAT - 0.001) if rhat < MOST_RHAT else rhat:.3f}"


def quick_rhat(draws: Array) -> float:
    """The largest plain split R-hat: a cheap sign of whether `Mixing` is worth working out."""
    ends = np.quantile(draws[:, :: 1 + draws.shape[1] // 100], [0.01, 0.99], axis=(0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.nan_to_num(_rhat(_halves(np.clip(draws, *ends))), nan=1.0).max())  # clipped, as ranks would


def quick_ess(history: Array) -> float:
    """A rough effective sample size of (draws, chains, parameters), from their lag-one correlation."""
    centred = history - history.mean(axis=(0, 1))
    lagged = (centred[1:] * centred[:-1]).sum(axis=(0, 1))
    spread = np.square(centred).sum(axis=(0, 1))
    memory = np.median(lagged / (spread + 1e-300))
    return float(history.shape[0] * history.shape[1] * (1 - memory) / (1 + memory))


def autocorrelation(draws: Array, lags: int) -> Array:
    """(lags + 1, parameters), about the mean of all chains."""
    covariance = _autocovariance(draws - draws.mean(axis=(0, 1)))[: lags + 1]
    return covariance / covariance[0]
