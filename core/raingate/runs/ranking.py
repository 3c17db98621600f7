"""Rank runs by a score of each row, and say which differences are more than luck."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from raingate.numerics.arrays import Array

_BLOCKS = 10  # a block is a tenth of the rows, so it spans wet spells and seasons at any time step
_DEGREES_OF_FREEDOM = 1.5 * (_BLOCKS - 1)  # of a variance from overlapping blocks
STANDARD_ERRORS = float(stdtrit(_DEGREES_OF_FREEDOM, 0.975))  # the half-width of a 95% interval


def block_bootstrap_error(values: Array) -> float:
    """The standard error of the mean of a series (rows,) whose neighbours are alike, by the circular block bootstrap.

    The bootstrap's variance is that of the means of all blocks, over the number of blocks, so nothing need be drawn.
    One block is taken off that number, as for a sample variance.
    """
    if len(values) < 2 or not np.isfinite(values).all():
        return np.nan
    length = max(len(values) // _BLOCKS, 1)
    totals = np.cumsum(np.concatenate([values, values[:length]]))
    block_means = (totals[length:] - totals[:-length]) / length
    return float(np.sqrt(block_means.var() / (len(values) / length - 1)))


@dataclass(frozen=True, eq=False)
class Ranking:
    """``table`` has a row for each run, by name.

    Its columns are ``score`` (the mean, of which less is better), ``gap`` (how far it is behind the leader), ``gap_se``
    (the gap's standard error) and ``tied`` (whether the gap could be luck, which is true of the leader too).
    """

    table: pd.DataFrame

    @property
    def tied(self) -> list[str]:
        """The leader, and then the runs that cannot be told from it."""
        return list(self.table[self.table["tied"]].sort_values("score", kind="stable").index)

    @property
    def winner(self) -> str | None:
        """The leader, if it is clearly ahead of every other run."""
        return self.tied[0] if len(self.tied) == 1 < len(self.table) else None


def rank(names: list[str], losses: Array, seed_allowance: float) -> Ranking:
    """Rank by (runs, rows) losses in time order, on the rows that are NaN for no run.

    Two seeds of one model can differ slightly but steadily, which no resampling of rows reveals. So a gap must pass
    its 95% interval by ``seed_allowance``, in the unit of the losses.
    """
    shared = losses[:, ~np.isnan(losses).any(axis=0)]
    scores = shared.mean(axis=1)
    with np.errstate(invalid="ignore"):  # a run that calls an observation impossible has an infinite loss
        differences = shared - shared[scores.argmin()]
    gaps = differences.mean(axis=1)
    errors = np.array([block_bootstrap_error(difference) for difference in differences])
    behind = np.isposinf(gaps) | (gaps > STANDARD_ERRORS * errors + seed_allowance)
    return Ranking(pd.DataFrame({"score": scores, "gap": gaps, "gap_se": errors, "tied": ~behind}, index=names))
