"""How far a figure would move if the model were fitted again with another seed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from raingate.numerics.arrays import Array

# Takes the figure under each member, and the members' weights. Gives the standard error of their weighted mean.
SeedError = Callable[[Array, Array], float]

_PENALTIES = np.logspace(-2, 3, 11)
_UNCALIBRATED = 0.2  # the share of the candidates' sampling variance that their weights leave: 0 to 0.2 on rivers


def of_independent_members(figures: Array, weights: Array) -> float:
    """For members that another seed would draw afresh, each independently of the rest."""
    concentration = weights @ weights
    if concentration >= 1:
        return 0.0
    variance = weights @ (figures - weights @ figures) ** 2 / (1 - concentration)
    return float(np.sqrt(variance * concentration))


@dataclass(frozen=True, eq=False)
class BalancedMembers:
    """The `SeedError` of members chosen from many candidates so that their mean features match the posterior's.

    The part of a figure that follows those features hardly changes with the seed. The rest is as good as random,
    and so is any simulation noise in the figures. The candidates and the chains behind them add errors of their own.
    """

    kernel: Array  # (members, members) inner products of their features
    candidates: int
    ess: float  # of the chains

    def __call__(self, figures: Array, weights: Array) -> float:
        if len(figures) != len(self.kernel):  # some other grouping of the draws, which was not balanced
            return of_independent_members(figures, weights)
        unexplained = min(self._left_out_error(figures - figures.mean(), penalty) for penalty in _PENALTIES)
        behind = 1 / self.ess + _UNCALIBRATED / self.candidates
        return float(np.sqrt(unexplained * (weights @ weights) + figures.var(ddof=1) * behind))

    def _left_out_error(self, figures: Array, penalty: float) -> float:
        """The mean squared error with which ridge regression on the features predicts a member from the others."""
        inverse = np.linalg.inv(self.kernel + penalty * np.eye(len(figures)))
        sums = inverse.sum(axis=0)
        inverse -= np.outer(sums, sums) / sums.sum()  # leaves the intercept unpenalised
        return float(np.mean((inverse @ figures / inverse.diagonal()) ** 2))


@dataclass(frozen=True, eq=False)
class PooledFits:
    """The `SeedError` of several fits' members laid end to end. Each fit errs independently."""

    errors: tuple[SeedError, ...]
    sizes: tuple[int, ...]  # the members of each

    def __call__(self, figures: Array, weights: Array) -> float:
        if len(figures) != sum(self.sizes):
            return of_independent_members(figures, weights)
        ends = np.cumsum(self.sizes)[:-1]
        parts = zip(self.errors, np.split(figures, ends), np.split(weights, ends), strict=True)
        errors = [own.sum() * error(values, own / own.sum()) for error, values, own in parts if own.any()]
        return float(np.linalg.norm(errors))
