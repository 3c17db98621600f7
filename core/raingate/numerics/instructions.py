"""The machine instructions behind lane arithmetic.

LLVM has no vector ``exp`` or ``log`` without Intel's SVML, so they are polynomials on bit casts, good to 1e-13.
They do not check their arguments, and serve only Raingate's own kernels, which keep the argument of ``log`` and the
base of a power positive. Users' code gets the forms in `raingate.numerics.exact`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from raingate.numerics.arrays import Array

WIDTH = 16
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
MASK = ir.VectorType(ir.IntType(1), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)

_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_ONE, _ROOT_HALF, _TWO_TO_52 = (int(np.float64(x).view(np.int64)) for x in (1.0, math.sqrt(0.5), 2.0**52))


def polynomial_through(function: Callable[[Array], Array], low: float, high: float, degree: int) -> tuple[float, ...]:
    """Coefficients, highest power first, of the interpolant at Chebyshev points."""
    series = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    return tuple(series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist())


_EXP = (*polynomial_through(lambda r: np.expm1(r) / r, -0.3466, 0.3467, 8), 1.0)
_LOG = polynomial_through(lambda square: 2 * np.arctanh(np.sqrt(square)) / np.sqrt(square), 0.0, 0.02944, 5)


@dataclass(frozen=True)
class Emitter:
    """Each method takes LLVM vectors or Python floats, and returns an LLVM vector."""

    builder: Any
    flags: ClassVar[tuple[str, ...]] = ("contract", "arcp")
    vector: ClassVar[Any] = VECTOR

    def as_vector(self, value: Any) -> Any:
        return self.vector([value] * self.vector.count) if isinstance(value, float) else value

    def broadcast(self, number: Any) -> Any:
        first = self.builder.insert_element(self.vector(ir.Undefined), number, ir.IntType(32)(0))
        return self.pick(first, first, [0] * self.vector.count)

    def pick(self, first: Any, second: Any, items: Sequence[int]) -> Any:
        """These items of two vectors laid end to end."""
        return self.builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(items))(list(items)))

    def add(self, a: Any, b: Any) -> Any:
        return self.builder.fadd(self.as_vector(a), self.as_vector(b), flags=self.flags)

    def sub(self, a: Any, b: Any) -> Any:
        return self.builder.fsub(self.as_vector(a), self.as_vector(b), flags=self.flags)

    def mul(self, a: Any, b: Any) -> Any:
        return self.builder.fmul(self.as_vector(a), self.as_vector(b), flags=self.flags)

    def truediv(self, a: Any, b: Any) -> Any:
        return self.builder.fdiv(self.as_vector(a), self.as_vector(b), flags=self.flags)

    def neg(self, a: Any) -> Any:
        return self.builder.fneg(a)

    def max(self, a: Any, b: Any) -> Any:
        """As in Python, a NaN in first place comes through."""
        return self.builder.select(self.builder.fcmp_ordered(">", self.as_vector(b), a), self.as_vector(b), a)

    def min(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", self.as_vector(b), a), self.as_vector(b), a)

    def compare(self, a: Any, b: Any, symbol: str) -> Any:
        return self.builder.fcmp_ordered(symbol, a, b)

    def select(self, condition: Any, if_true: Any, if_false: Any) -> Any:
        return self.builder.select(condition, if_true, if_false)

    def and_(self, a: Any, b: Any) -> Any:
        return self.builder.and_(a, b)

    def or_(self, a: Any, b: Any) -> Any:
        return self.builder.or_(a, b)

    def abs(self, a: Any) -> Any:
        return self._call(f"llvm.fabs.v{WIDTH}f64", VECTOR, a)

    def sqrt(self, a: Any) -> Any:
        return self._call(f"llvm.sqrt.v{WIDTH}f64", VECTOR, a)

    def largest(self, a: Any) -> Any:
        return self._call(f"llvm.vector.reduce.fmax.v{WIDTH}f64", ir.DoubleType(), a)

    def whole_power(self, a: Any, power: Any) -> Any:
        """The power must be a literal, which LLVM turns into multiplications."""
        return self._call(f"llvm.powi.v{WIDTH}f64.i32", VECTOR, a, power)

    def pow(self, a: Any, power: Any) -> Any:
        return self.exp(self.mul(power, self.log(a)))

    def tanh(self, a: Any) -> Any:
        return self.sub(1.0, self.truediv(2.0, self.add(self.exp(self.add(a, a)), 1.0)))

    def exp(self, a: Any) -> Any:
        """2^k exp(r), with |r| <= log(2) / 2. It saturates beyond ±600, short of the slow subnormal numbers."""
        builder = self.builder
        a = self.min(self.max(a, -600.0), 600.0)
        rounded = self.add(self.mul(a, 1 / math.log(2)), _ROUNDER + 1023)
        rest = self.sub(a, self.mul(self.sub(rounded, _ROUNDER + 1023), math.log(2)))
        power_of_two = builder.bitcast(builder.shl(builder.bitcast(rounded, _BITS), _bits(52)), VECTOR)
        return self.mul(self.polynomial(_EXP, rest), power_of_two)

    def log(self, a: Any) -> Any:
        """k log(2) + 2 atanh((m - 1) / (m + 1)), with m near 1. For a > 0; zero gives about -709."""
        builder = self.builder
        bits = builder.add(builder.bitcast(a, _BITS), _bits(_ONE - _ROOT_HALF))
        exponent = builder.bitcast(builder.or_(builder.lshr(bits, _bits(52)), _bits(_TWO_TO_52)), VECTOR)
        mantissa = builder.bitcast(builder.add(builder.and_(bits, _bits(2**52 - 1)), _bits(_ROOT_HALF)), VECTOR)
        ratio = self.truediv(self.sub(mantissa, 1.0), self.add(mantissa, 1.0))
        whole = self.add(self.mul(self.sub(exponent, 2.0**52 + 1023), math.log(2)), self.sub(a, a))  # keeps a NaN
        return self.add(self.mul(ratio, self.polynomial(_LOG, self.mul(ratio, ratio))), whole)

    def polynomial(self, coefficients: Sequence[float], a: Any) -> Any:
        total: Any = coefficients[0]
        for coefficient in coefficients[1:]:
            total = self.add(self.mul(total, a), coefficient)
        return total

    def _call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)


def _bits(value: int) -> Any:
    return _BITS([value] * WIDTH)
