"""The normal and Student-t distributions in lane arithmetic. Each also takes plain floats."""

from math import exp, log, pi, sqrt
from typing import Any

import numpy as np
from scipy import special

from raingate.numerics.instructions import polynomial_through
from raingate.numerics.jit import inline
from raingate.numerics.lanes import where

LOG_ROOT_TWO_PI = 0.5 * log(2 * pi)

# Smooth remainders, each as a polynomial on (-1, 1), good to about 1e-11.
_TAIL = polynomial_through(lambda u: special.erfcx(4 * (1 - u) / (1 + u) / sqrt(2)) / (1 + u) / 2, -1, 1, 16)
_LOW, _HIGH = log(sqrt(-2 * log(0.5))), log(38.0)
_CENTRE = (_HIGH + _LOW) / 2
_RADIUS = (_HIGH - _LOW) / 2


def _quantile_ratio(u: Any) -> Any:
    depth = np.exp(_CENTRE + _RADIUS * u)
    return special.ndtri_exp(-(depth**2) / 2) / depth


_QUANTILE = polynomial_through(_quantile_ratio, -1, 1, 16)


@inline
def polynomial(coefficients: tuple[Any, ...], x: Any) -> Any:
    """Highest power first, in the precision of the coefficients."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inline
def _tail_factor(z: Any) -> Any:
    """P(Z > |z|) exp(z² / 2)."""
    shrunk = 8.0 / (4.0 + abs(z))
    return shrunk * polynomial(_TAIL, shrunk - 1.0)


@inline
def normal_tail(z: Any) -> Any:
    """P(Z > |z|)."""
    return _tail_factor(z) * exp(-0.5 * z * z)


@inline
def log_normal_cdf(z: Any) -> Any:
    factor = _tail_factor(z)
    exponent = -0.5 * z * z
    return log(where(z < 0.0, factor, 1.0 - factor * exp(exponent))) + where(z < 0.0, exponent, 0.0)


@inline
def normal_score(below: Any, above: Any) -> Any:
    """The normal quantile of ``below``, given also its complement so that the upper tail stays exact."""
    depth = sqrt(-2.0 * log(max(min(below, above), 1e-300)))
    score = depth * polynomial(_QUANTILE, (log(depth) - _CENTRE) / _RADIUS)
    return where(below < above, score, -score)


@inline
def student_score(t: Any, dof: Any) -> Any:
    """The normal score of a Student-t value, by Hill's normalising expansion: within 0.004 for |t| < 30, dof >= 3."""
    half_less = dof - 0.5
    b = 48.0 * half_less * half_less
    y = half_less * log(1.0 + t * t / dof)
    correction = (((-0.4 * y - 3.3) * y - 24.0) * y - 85.5) / (0.8 * y * y + 100.0 + b)
    score = ((correction + y + 3.0) / b + 1.0) * sqrt(y)
    return where(t < 0.0, -score, score)


@inline
def student_log_constant(dof: Any) -> Any:
    """The log density at zero: log Γ(x + ½) - log Γ(x) at x = dof / 2, shifted up by 6 for its asymptotic series."""
    x = dof / 2.0
    ratio = 1.0
    for _ in range(6):
        ratio = ratio * x / (x + 0.5)
        x = x + 1.0
    series = (-1 / 8 + (1 / 192 + (-1 / 640 + 17 / 14336 / (x * x)) / (x * x)) / (x * x)) / x
    return log(ratio * sqrt(x / (dof * pi))) + series
