"""Weigh several forms of distribution by how well, pooled, they predict rows that they were not fitted to."""

import numpy as np

from raingate.numerics.arrays import Array

_SIMPLEST_ROWS = 10.0  # a prior worth this many rows favours the first form, which matters in a small table
_LEAST_SHARE = 0.08  # a form with less is not worth its cost in every later prediction


def stack(row_losses: Array) -> Array:
    """The shares that maximise the pooled log density, by expectation-maximisation. Losses are (forms, rows)."""
    densities = np.exp(row_losses.min(axis=0) - row_losses) + 1e-12
    shares = np.full(len(densities), 1 / len(densities))
    for _ in range(200):
        counts = shares * (densities / (shares[:, None] * densities).sum(axis=0)).sum(axis=1)
        counts[0] += _SIMPLEST_ROWS
        shares = counts / counts.sum()
    shares[shares < _LEAST_SHARE] = 0.0
    return shares / shares.sum()
