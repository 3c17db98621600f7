"""How far a station fit would move under another seed, judged from restarts that trained on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from raingate.numerics.arrays import Array
from raingate.station.model import Committee
from raingate.station.restarts import Restarts, fold_count
from raingate.station.settings import StationSettings

MOST_DISAGREEMENT = 0.05  # in probability
# A seed also moves what restarts have in common, which their differences cannot show. Both allowances are set
# for tables of a thousand or two rows, where that matters most. `benchmarks/rain_tails.py` checks them.
_COMMON = 1.5  # times the restarts' own error, for the prior's strength, the spread and the predictors that are cut
_SHARES = 0.2  # times the standard deviation between forms, for their shares


@dataclass(frozen=True)
class RestartError:
    """A `SeedError` for members that come form by form, ``sizes`` of each.

    Restarts that leave out different folds differ in the same way under any seed, so only differences within a fold
    count. ``sampled`` members surround one network, and another seed would surround another, so they do not average
    the error away.
    """

    sizes: tuple[int, ...]
    folds: int
    sampled: bool = False

    @classmethod
    def of(cls, committees: Sequence[Committee], settings: StationSettings) -> Self:
        sizes = tuple(len(committee.weights) for committee in committees)
        return cls(sizes, fold_count(settings.restarts or 1), settings.uncertainty == "mcmc")

    def __call__(self, figures: Array, weights: Array) -> float:
        shares = np.add.reduceat(weights, np.cumsum((0, *self.sizes[:-1])))
        return float(np.sqrt(self.variance(np.split(figures, np.cumsum(self.sizes[:-1], dtype=int)), shares)))

    def variance(self, forms: Sequence[Array], shares: Array) -> Array:
        """Of the pooled figure, from each form's figures shaped (members, ...)."""
        means = np.array([figures.mean(axis=0) for figures in forms])
        between_forms = shares @ (means - shares @ means) ** 2
        within_forms = shares**2 @ np.array([self._variance_of_mean(figures) for figures in forms])
        return np.asarray(_COMMON**2 * within_forms + _SHARES**2 * between_forms)

    def _variance_of_mean(self, figures: Array) -> Array:
        if self.sampled:
            return np.asarray(figures.var(axis=0))
        folds = self.folds if len(figures) > self.folds else 1
        squares = sum(len(own) * own.var(axis=0) for own in (figures[fold::folds] for fold in range(folds)))
        return np.asarray(squares / max(len(figures) - folds, 1) / len(figures))


def disagreement(trainings: Sequence[Restarts], committees: Sequence[Committee]) -> float:
    """How far another seed would move the probability of lying at or below a fitted value: the root mean square.

    A lone network is compared with the restart that came second, since another seed might have kept that.
    """

    def probabilities(restarts: Restarts, committee: Committee) -> Array:
        bodies = replace(committee, tail=None).members(restarts.rows)
        return np.array([body.cdf(restarts.values) for body in bodies])

    first = trainings[0]
    if first.single:
        best = first.state.kept_weights[first.ranking(first.state.kept_weights)[:2]]
        pair = probabilities(first, replace(committees[0], weights=best))
        return float(np.sqrt(np.mean((pair[0] - pair[-1]) ** 2) / 2))
    used = [pair for pair in zip(trainings, committees, strict=True) if pair[1].share]
    forms = [probabilities(restarts, committee) for restarts, committee in used]
    error = RestartError(tuple(len(form) for form in forms), first.folds)
    return float(np.sqrt(error.variance(forms, np.array([committee.share for _, committee in used])).mean()))
