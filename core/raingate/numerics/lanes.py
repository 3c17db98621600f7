"""Run plain scalar code on many parameter sets at once.

A runoff model is sequential in time, so the work is vectorised across parameter sets. Here numba learns a
number type that holds `WIDTH` of them in SIMD registers. Arithmetic, comparisons, ``min``, ``max``, ``abs``,
`where` and ``math``'s ``sqrt``, ``exp``, ``log`` and ``tanh`` act lane by lane. A kernel written with these
also runs unchanged on floats and NumPy arrays. It cannot branch on a lane's value: it uses `where`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from raingate.numerics import instructions
from raingate.numerics.instructions import VECTOR, Emitter

SCRATCH_SIZE = 64


class LanesType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


class MaskType(types.Type):
    pass


lanes, mask = LanesType("lanes"), MaskType("lane_mask")
lanes_pointer, float_pointer = types.CPointer(lanes), types.CPointer(types.float64)
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
register_model(MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, instructions.MASK))


@lower_cast(types.Number, LanesType)
def _broadcast(context: Any, builder: Any, kind: Any, _: Any, value: Any) -> Any:
    return Emitter(builder).broadcast(context.cast(builder, value, kind, types.float64))


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """``if_true if condition else if_false``, lane by lane."""
    return if_true if condition else if_false


def largest(value: Any) -> float:
    """The largest lane, as a plain number: for the length of a loop."""
    return value


def scratch(like: Any) -> Any:
    """A working array of `SCRATCH_SIZE` zeros, of the same type as a parameter."""
    return np.zeros(SCRATCH_SIZE)


def _teach(function: Any, arity: int, emit: Callable[..., Any], result: Any = lanes) -> None:
    """Define ``function`` for any mix of lanes and numbers."""

    def typed(*kinds: Any) -> Any:
        return result if lanes in kinds and all(k == lanes or isinstance(k, types.Number) for k in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(Emitter(builder), *(context.cast(builder, value, kind, lanes) for value, kind in pairs))

    type_callable(function)(lambda _: (lambda a: typed(a)) if arity == 1 else (lambda a, b: typed(a, b)))
    mixes = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]
    for mix in mixes if arity == 2 else [(LanesType,)]:
        lower_builtin(function, *mix)(lower)


for _name in ("add", "sub", "mul", "truediv", "pow"):
    _teach(getattr(operator, _name), 2, getattr(Emitter, _name))
    _teach(getattr(operator, "i" + _name), 2, getattr(Emitter, _name))
for _function in (min, max):
    _teach(_function, 2, getattr(Emitter, _function.__name__))
for _unary in (operator.neg, abs, math.sqrt, math.exp, math.log, math.tanh):
    _teach(_unary, 1, getattr(Emitter, _unary.__name__))
for _test, _symbol in {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}.items():
    _teach(_test, 2, lambda emit, a, b, symbol=_symbol: emit.builder.fcmp_ordered(symbol, a, b), mask)


@lower_builtin(operator.pow, LanesType, types.Integer)
def _whole_power(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return Emitter(builder).whole_power(values[0], context.cast(builder, values[1], signature.args[1], types.int32))


type_callable(where)(lambda _: lambda condition, if_true, if_false: lanes if condition == mask else types.float64)


@lower_builtin(where, types.Any, types.Any, types.Any)
def _select(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    choices = (context.cast(builder, values[i], signature.args[i], signature.return_type) for i in (1, 2))
    return builder.select(values[0], *choices)


type_callable(largest)(lambda _: lambda value: types.float64)


@lower_builtin(largest, types.Any)
def _largest(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return Emitter(builder).largest(context.cast(builder, values[0], signature.args[0], lanes))


type_callable(scratch)(lambda _: lambda like: types.CPointer(like))


@lower_builtin(scratch, types.Any)
def _scratch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = context.get_data_type(signature.args[0])
    array = cgutils.alloca_once(builder, item, size=SCRATCH_SIZE)
    cgutils.memset(builder, array, cgutils.intp_t(SCRATCH_SIZE * context.get_abi_sizeof(item)), 0)
    return array


type_callable(len)(lambda _: lambda array: types.intp if array in (lanes_pointer, float_pointer) else None)


@lower_builtin(len, types.CPointer)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """An array handed to a stage keeps its length in the eight bytes before its first item."""
    words = builder.bitcast(values[0], ir.IntType(64).as_pointer())
    return builder.load(builder.gep(words, [ir.IntType(64)(-1)]))
