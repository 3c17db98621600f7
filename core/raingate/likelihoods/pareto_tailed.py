"""A positive amount whose upper tail is generalised Pareto, the law of excesses over a high threshold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array

TAIL_SHARE = 0.1  # of the amounts, which lie above the threshold
JOIN = float(-ndtri(TAIL_SHARE))  # the threshold's normal score
_LOG_SHARE = float(np.log(TAIL_SHARE))


def pareto_log_density(excess: Array, scale: Array | float, shape: float) -> Array:
    """Of the generalised Pareto distribution, for an excess of zero or more and a shape above zero."""
    return -np.log(scale) - (1 + 1 / shape) * np.log1p(shape * excess / scale)


@dataclass(frozen=True, eq=False)
class ParetoTailed(Distribution):
    """The body up to the threshold. Above it, P(Y > threshold + x) = TAIL_SHARE (1 + shape x / scale)^(-1 / shape).

    ``threshold`` must be the body's value at the score `JOIN`, and ``shape`` must lie between 0 and 1.
    """

    body: Distribution
    threshold: Array
    scale: Array
    shape: float

    def take(self, rows: Array | slice) -> Self:
        return replace(self, body=self.body.take(rows), threshold=self.threshold[rows], scale=self.scale[rows])

    def log_density(self, values: Array) -> Array:
        excess = np.maximum(values - self.threshold, 0.0)
        in_tail = _LOG_SHARE + pareto_log_density(excess, self.scale, self.shape)
        return np.where(excess > 0, in_tail, self.body.log_density(values))

    def score(self, values: Array) -> Array:
        excess = (values - self.threshold) / self.scale
        in_tail = excess > 0
        scores = np.empty(excess.shape)
        scores[in_tail] = -ndtri_exp(_LOG_SHARE - np.log1p(self.shape * excess[in_tail]) / self.shape)
        in_body = np.nonzero(~in_tail)
        scores[in_body] = self.body.take(self._rows(in_body)).score(np.broadcast_to(values, excess.shape)[in_body])
        return scores

    def value(self, scores: Array) -> Array:
        values = self._tail_value(scores)
        scores = np.broadcast_to(scores, values.shape)
        in_body = np.nonzero(scores < JOIN)
        if len(in_body[0]):
            values[in_body] = self.body.take(self._rows(in_body)).value(scores[in_body])
        return values

    def rough_value(self, scores: Array) -> Array:
        in_body = np.minimum(self.body.rough_value(np.minimum(scores, JOIN)), self.threshold)
        return np.where(scores < JOIN, in_body, self._tail_value(scores))

    def mean(self) -> Array:
        mean_in_tail = self.threshold + self.scale / (1 - self.shape)
        return self.body.partial_mean(self.threshold) + TAIL_SHARE * mean_in_tail

    def _tail_value(self, scores: Array) -> Array:
        rarity = _LOG_SHARE - log_ndtr(-scores)
        return self.threshold + self.scale * np.expm1(self.shape * rarity) / self.shape

    def _rows(self, places: tuple[Array, ...]) -> Array:
        """The rows of some places in an argument. A single row serves every place."""
        return places[-1] if len(self.threshold) > 1 else np.zeros_like(places[-1])
