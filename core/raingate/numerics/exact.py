"""Lane arithmetic for code that users write: every result is Python's own, or NaN.

NaN stands for an exception that Python would have raised, so no later operation may turn it back into a number.
A comparison therefore gives 1, 0 or NaN in each lane. Powers, ``exp``, ``log`` and ``tanh`` call the C library,
as Python does, one lane at a time.
"""

import math
from typing import Any

from llvmlite import ir

from raingate.numerics.instructions import VECTOR, WIDTH, Emitter


class ExactEmitter(Emitter):
    flags = ()

    def truediv(self, a: Any, b: Any) -> Any:
        return self._nan_if(self._is("==", b, 0.0), super().truediv(a, b))

    def max(self, a: Any, b: Any) -> Any:
        return self._nan_if(self._either_nan(a, b), super().max(a, b))

    def min(self, a: Any, b: Any) -> Any:
        return self._nan_if(self._either_nan(a, b), super().min(a, b))

    def compare(self, a: Any, b: Any, symbol: str) -> Any:
        truth = self.builder.uitofp(self._is(symbol, a, b), VECTOR)
        return self._nan_if(self._either_nan(a, b), truth)

    def and_(self, a: Any, b: Any) -> Any:
        return self.min(a, b)

    def or_(self, a: Any, b: Any) -> Any:
        return self.max(a, b)

    def select(self, condition: Any, if_true: Any, if_false: Any) -> Any:
        """Python works out both choices before it calls `where`, so a NaN in either comes through."""
        if condition.type != VECTOR:
            condition = self.broadcast(self.builder.uitofp(condition, ir.DoubleType()))
        chosen = self.builder.select(self._is(">", condition, 0.0), if_true, if_false)
        failed = self.builder.or_(self._either_nan(condition, condition), self._either_nan(if_true, if_false))
        return self._nan_if(failed, chosen)

    def largest(self, a: Any) -> Any:
        """It sets the length of a loop, so it is zero if every lane is NaN."""
        found = super().largest(a)
        return self.builder.select(self.builder.fcmp_unordered("uno", found, found), found.type(0.0), found)

    def whole_power(self, a: Any, power: Any) -> Any:
        return self.pow(a, self.broadcast(self.builder.sitofp(power, ir.DoubleType())))

    def pow(self, a: Any, power: Any) -> Any:
        result = self._each_lane("pow", a, power)
        return self._nan_if(self._either_nan(a, power), self._unless_overflowed(result, a, power))

    def exp(self, a: Any) -> Any:
        return self._unless_overflowed(self._each_lane("exp", a), a)

    def log(self, a: Any) -> Any:
        return self._unless_overflowed(self._each_lane("log", a), a)

    def tanh(self, a: Any) -> Any:
        return self._each_lane("tanh", a)

    def _each_lane(self, name: str, *arguments: Any) -> Any:
        result = VECTOR(ir.Undefined)
        for lane in map(ir.IntType(32), range(WIDTH)):
            numbers = [self.builder.extract_element(argument, lane) for argument in arguments]
            result = self.builder.insert_element(result, self._call(name, ir.DoubleType(), *numbers), lane)
        return result

    def _unless_overflowed(self, result: Any, *arguments: Any) -> Any:
        """Python raises where finite arguments give an infinite result."""
        overflowed = self._is("==", self.abs(result), math.inf)
        for argument in arguments:
            overflowed = self.builder.and_(overflowed, self._is("<", self.abs(argument), math.inf))
        return self._nan_if(overflowed, result)

    def _is(self, symbol: str, a: Any, b: Any) -> Any:
        return self.builder.fcmp_ordered(symbol, self.as_vector(a), self.as_vector(b))

    def _either_nan(self, a: Any, b: Any) -> Any:
        return self.builder.fcmp_unordered("uno", a, b)

    def _nan_if(self, condition: Any, otherwise: Any) -> Any:
        return self.builder.select(condition, self.as_vector(math.nan), otherwise)
