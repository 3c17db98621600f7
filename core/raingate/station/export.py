"""Write a prediction in the challenge's three formats. `scoring` reads them back."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from raingate.likelihoods.quantile_curve import QuantileCurve
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.station.baselines import fit_normal_mixture

PERCENTS = (0.1, 0.5, 1, 2.5, *range(5, 100, 5), 97.5, 99, 99.5, 99.9)
_LOW, _HIGH = -4.5, 5.5  # normal scores
_TOLERANCE = 6e-3


def _frame(prediction: Prediction, columns: dict[str, Array]) -> pd.DataFrame:
    return pd.DataFrame({"observed": prediction.observed} | columns, prediction.index.rename("date"))


def _grid(low: float, high: float, count: int) -> tuple[Array, Array]:
    """Evenly spaced normal scores, and the probability that each stands for."""
    scores = np.linspace(low, high, count)
    heights = np.exp(-(scores**2) / 2)
    return scores, heights / heights.sum()


def as_gaussian(prediction: Prediction) -> pd.DataFrame:
    """Columns ``mean`` and ``sd``."""
    (scores, masses) = _grid(_LOW, _HIGH, 200)
    mean = prediction.mean()

    def variance(rows: slice, curve: QuantileCurve) -> Array:
        return (curve.values(np.tile(scores, (len(mean[rows]), 1))) - mean[rows, None]) ** 2 @ masses

    variances = prediction.distribution.along_curves(variance, _LOW, _HIGH, _TOLERANCE)
    return _frame(prediction, {"mean": mean, "sd": np.sqrt(variances)})


def as_quantiles(prediction: Prediction) -> pd.DataFrame:
    """Columns ``q0.1`` to ``q99.9``, named in per cent."""
    quantiles = prediction.quantiles([percent / 100 for percent in PERCENTS])
    return _frame(prediction, {f"q{percent:02g}": row for percent, row in zip(PERCENTS, quantiles, strict=True)})


def as_mixture(prediction: Prediction) -> pd.DataFrame:
    """Five normal components fitted to each row's distribution: ``weight_1``, ``mean_1``, ``sd_1`` and so on.

    If the target has a mass at zero, it is ``p_zero``, and the weights sum to the rest.
    """
    distribution = prediction.distribution
    (scores, masses) = _grid(-3.6, 3.8, 50)
    wet = prediction.exceedance(0.0) if distribution.mass_at_zero else np.ones(len(prediction))

    def components(rows: slice, curve: QuantileCurve) -> Array:
        points = curve.values(-ndtri(ndtr(-scores) * wet[rows, None])).T
        floor = np.maximum(prediction.resolution / math.sqrt(2 * math.pi), 1e-3 * (points[-1] - points[0]) + 1e-12)
        weights, means, deviations = fit_normal_mixture(points, masses, floor, 10)
        return np.stack([weights * wet[rows], means, deviations]).T

    fitted = distribution.along_curves(components, _LOW, _HIGH, _TOLERANCE)
    columns = {"p_zero": 1 - wet} if distribution.mass_at_zero else {}
    for number in range(fitted.shape[1]):
        columns |= {f"{name}_{number + 1}": fitted[:, number, i] for i, name in enumerate(("weight", "mean", "sd"))}
    return _frame(prediction, columns)


FORMATS: dict[str, Callable[[Prediction], pd.DataFrame]] = {
    "gaussian": as_gaussian,
    "quantiles": as_quantiles,
    "mixture": as_mixture,
}
