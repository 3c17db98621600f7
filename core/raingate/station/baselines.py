"""Models that use no predictors: the four references of Cawley et al. (2006), and seasonal climatology.

Where the target has a mass at zero, so has each baseline. Otherwise their densities would not be comparable.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, softmax

from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.piecewise import Piecewise
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction

_COMPONENTS = 5
_EM_POINTS = 1000
_LEAST_IN_SEASON = 250  # a month with fewer rows borrows from its neighbours


def fit_normal_mixture(points: Array, masses: Array, floor: Array | float, rounds: int) -> tuple[Array, Array, Array]:
    """Weights, means and standard deviations, each (components, T), by expectation-maximisation.

    Each row has its own rising points, (N, T), whose masses, (N,), sum to 1.
    """
    slices = (np.arange(len(points)) * _COMPONENTS // len(points) == np.arange(_COMPONENTS)[:, None])[..., None]
    shares = slices * masses[:, None]
    for _ in range(rounds):
        weights = shares.sum(axis=1) + 1e-300
        means = (shares * points).sum(axis=1) / weights
        squares = (points - means[:, None]) ** 2
        variances = np.maximum((shares * squares).sum(axis=1) / weights, floor**2)
        heights = (np.log(weights) - np.log(variances) / 2)[:, None] - squares / (2 * variances[:, None])
        shares = softmax(heights, axis=0) * masses[:, None]
    return weights + 0 * means, means, np.sqrt(variances)


def _levels(rows: int) -> Array:
    """Probabilities for quantiles of a sample: more of them, and further out, the larger it is."""
    reach = -ndtri(min(6 / rows, 0.2))
    return ndtr(np.linspace(-reach, reach, max(3, min(round(rows ** (1 / 3)), 30))))


def _empirical(values: Array, levels: Array, censored: bool, least_gap: float) -> Array:
    """(2, Q): probabilities and quantiles."""
    if censored:
        amounts = values[values > 0]
        dry = ((values == 0).sum() + 0.5) / (len(values) + 1)
        quantiles = np.r_[0.0, np.quantile(amounts if len(amounts) else 0.0, levels)]
        levels = dry + (1 - dry) * np.r_[0.0, levels]
    else:
        quantiles = np.quantile(values, levels)
    return np.array([levels, quantiles + least_gap * np.arange(len(levels))])


def baselines(fitted: Prediction, index: pd.Index) -> dict[str, Distribution]:
    """Each reference model, made from the observations in ``fitted``, for the rows of ``index``."""
    values = fitted.observed
    resolution = fitted.resolution
    ones = np.ones(len(index))
    censored = fitted.distribution.mass_at_zero and values.min() == 0
    spread = values.std()

    def normal(mean: float, deviation: float) -> Transformed:
        return Transformed(mean * ones, deviation * ones, censored=censored)

    def piecewise(knots: Array) -> Piecewise:
        probabilities, quantiles = np.broadcast_to(knots, (*knots.shape[:2], len(index)))
        return Piecewise(probabilities, quantiles, resolution, censored)

    levels = _levels(len(values))
    gap = 1e-6 * spread
    points = np.quantile(values, (np.arange(_EM_POINTS) + 0.5) / _EM_POINTS)[:, None]
    floor = max(resolution / math.sqrt(2 * math.pi), 0.01 * spread)
    weights, means, deviations = fit_normal_mixture(points, np.full(_EM_POINTS, 1 / _EM_POINTS), floor, 60)
    models: dict[str, Distribution] = {
        "Gaussian": normal(values.mean(), spread),
        "Gaussian as quantiles": piecewise(np.array([levels, values.mean() + spread * ndtri(levels)])[..., None]),
        "Empirical quantiles": piecewise(_empirical(values, levels, censored, gap)[..., None]),
        "Gaussian mixture": Mixture(tuple(map(normal, means[:, 0], deviations[:, 0])), weights[:, 0]),
    }
    if isinstance(index, pd.DatetimeIndex):
        months = fitted.index.month.to_numpy() - 1
        least = min(_LEAST_IN_SEASON, len(values) // 5)
        levels = _levels(max(len(values) // len(set(months)), least))
        knots = []
        for month in range(12):
            apart = np.abs((months - month + 6) % 12 - 6)
            knots.append(_empirical(values[apart <= np.sort(apart)[least - 1]], levels, censored, gap))
        models["Seasonal climatology"] = piecewise(np.stack(knots, axis=-1)[..., index.month - 1])
    return models


def baseline_scores(fitted: Prediction, tested: Prediction) -> dict[str, dict[str, float]]:
    """The baselines' scores on the rows of ``tested``."""
    return {
        name: replace(tested, members=(model,), weights=None, centres=None).scores()
        for name, model in baselines(fitted, tested.index).items()
    }
