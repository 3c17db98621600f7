"""How far a figure would move if the model were fitted again with another seed."""

from collections.abc import Callable

import numpy as np

from raingate.numerics.arrays import Array

# Takes the figure under each member, and the members' weights. Gives the standard error of their weighted mean.
SeedError = Callable[[Array, Array], float]


def of_independent_members(figures: Array, weights: Array) -> float:
    """For members that another seed would draw afresh, each independently of the rest."""
    concentration = weights @ weights
    if concentration >= 1:
        return 0.0
    variance = weights @ (figures - weights @ figures) ** 2 / (1 - concentration)
    return float(np.sqrt(variance * concentration))
