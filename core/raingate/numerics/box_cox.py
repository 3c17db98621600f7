"""The Box-Cox transform and its inverse, for floats, NumPy arrays and lanes alike."""

from enum import IntEnum
from typing import Any

import numpy as np

from raingate.numerics.jit import inline


class Transform(IntEnum):
    """Lanes cannot branch on their exponents, so the two special cases are named."""

    NONE = 0  # an exponent of 1
    LOG = 1  # an exponent of 0
    POWER = 2


def transform_for(exponent: float) -> Transform:
    return {1.0: Transform.NONE, 0.0: Transform.LOG}.get(exponent, Transform.POWER)


@inline
def power_of_log(logs: Any, exponent: Any) -> Any:
    """The transform, given log(value + offset)."""
    return (np.exp(exponent * logs) - 1.0) / exponent


@inline
def forward(values: Any, exponent: Any, offset: float, transform: int) -> Any:
    """((value + offset)^exponent - 1) / exponent, or log(value + offset), or the value itself."""
    if transform == Transform.NONE:
        return values
    logs = np.log(values + offset)
    return logs if transform == Transform.LOG else power_of_log(logs, exponent)


@inline
def inverse(transformed: Any, exponent: Any, offset: float, transform: int) -> Any:
    """Whatever lies below the transform's range gives -offset."""
    if transform == Transform.NONE:
        return transformed
    if transform == Transform.LOG:
        return np.exp(transformed) - offset
    return np.exp(np.log(np.maximum(1.0 + exponent * transformed, 0.0)) / exponent) - offset
