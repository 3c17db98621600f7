"""How a scenario moves the long-run mean, and how sure the model is of that."""

from typing import NamedTuple

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map
from raingate.prediction.prediction import Prediction
from raingate.runs.periods import WARM_UP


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
        size, low, high = (format(value, "+.0%" if self.relative else "+.2g") for value in (self.size, *self[2:4]))
        return f"{size} (90% range {low} to {high})".replace("-", "−")


def _means(prediction: Prediction) -> Array:
    counted = prediction.period != WARM_UP
    return np.array(parallel_map(lambda member: np.nanmean(member.mean()[counted]), prediction.members))


def mean_change(after: Prediction, before: Prediction) -> Change:
    """Of two predictions by one run. Each member is compared with itself, so the range is that of the parameters."""
    new, old, weights = _means(after), _means(before), before.distribution.weights
    relative = before.distribution.mass_at_zero and bool((old > 0).all())
    changes = new / old - 1 if relative else new - old
    low, high = np.quantile(changes, [0.05, 0.95], weights=weights, method="inverted_cdf")
    return Change(float(weights @ old), float(weights @ new), float(low), float(high), relative)
