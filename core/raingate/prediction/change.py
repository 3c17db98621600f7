"""How a scenario moves the mean, and how sure the model is of that."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from raingate.data.periods import WARM_UP
from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map
from raingate.prediction.prediction import Prediction


class Change(NamedTuple):
    before: float
    after: float
    low: float  # of the change, as `size` measures it: the 5% and 95% points over the members
    high: float
    relative: bool  # for what has a true zero, such as rain and flow

    @property
    def size(self) -> float:
        return self.after / self.before - 1 if self.relative else self.after - self.before

    def __str__(self) -> str:
        size, low, high = (change_text(value, self.relative) for value in (self.size, self.low, self.high))
        return size if size == low == high else f"{size} (90% range {low} to {high})"


def change_text(change: float, relative: bool = True) -> str:
    """Signed, unless it rounds to nothing."""
    if abs(change) < (5e-4 if relative else 1e-9):
        return "0%" if relative else "0"
    form = "+.2g" if not relative else "+.1%" if abs(change) < 0.0995 else "+.0%"
    return format(change, form).replace("-", "−")


class Pairing(NamedTuple):
    """The weight of each row, in two predictions, that makes their averages comparable. Each sums to 1."""

    after: Array
    before: Array

    @classmethod
    def of(cls, after: Prediction, before: Prediction) -> "Pairing | None":
        """The same dates if ``before`` has them all, and otherwise the same mix of months. None if neither can be."""
        new, old = _counted(after), _counted(before)
        if after.index.isin(before.index).all():
            old &= before.index.isin(after.index[new])
            new &= after.index.isin(before.index[old])
            return cls(new / new.sum(), old / old.sum()) if new.any() else None
        new_months, old_months = _months(after), _months(before)
        new_counts = np.bincount(new_months[new], minlength=13)
        old_counts = np.bincount(old_months[old], minlength=13)
        if not new.any() or (old_counts[new_counts > 0] == 0).any():
            return None
        row_weights = new_counts / new.sum() / np.maximum(old_counts, 1)
        return cls(new / new.sum(), old * row_weights[old_months])


def _counted(prediction: Prediction) -> Array:
    return (prediction.period != WARM_UP) & ~np.isnan(prediction.mean())


def _months(prediction: Prediction) -> Array:
    dated = isinstance(prediction.index, pd.DatetimeIndex)
    return np.asarray(prediction.index.month) if dated else np.zeros(len(prediction), int)


def _member_means(prediction: Prediction, row_weights: Array) -> Array:
    return np.array(parallel_map(lambda member: np.nansum(member.mean() * row_weights), prediction.members))


def mean_change(after: Prediction, before: Prediction) -> Change | None:
    """The change between two predictions by one run, or None if they share no dates or seasons to compare.

    Each member is compared with itself, so the range is that of the parameters.
    """
    pairing = Pairing.of(after, before)
    if pairing is None:
        return None
    new = _member_means(after, pairing.after)
    old = _member_means(before, pairing.before)
    weights = before.distribution.weights
    relative = before.distribution.mass_at_zero and bool((old > 0).all())
    changes = new / old - 1 if relative else new - old
    low, high = np.quantile(changes, [0.05, 0.95], weights=weights, method="inverted_cdf")
    return Change(float(weights @ old), float(weights @ new), float(low), float(high), relative)
