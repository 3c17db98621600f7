"""The arrays that a stage is handed: bare addresses, which numba learns to measure, unpack and loop over.

Each keeps its length in the eight bytes before its first item. Nothing checks an index.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.lanes import exact_lanes, lanes

_WORD = ir.IntType(64)
_ALIGNMENT = WIDTH * 8
_ZEROS = np.zeros(2 * WIDTH)


def _allocate(count: int, length: int, width: int) -> Array:
    """``count`` aligned arrays, each preceded by a spare item that ends with its length."""
    if length == 0:  # NumPy gives an empty slice no address of its own, so point inside a block of zeros
        return np.ndarray((count, 0, width), buffer=_ZEROS, offset=_ALIGNMENT, strides=(0, 0, 0))
    size = count * (length + 1) * width
    memory = np.zeros(size + WIDTH)
    skip = -memory.ctypes.data % _ALIGNMENT // 8
    arrays = memory[skip : skip + size].reshape(count, length + 1, width)
    arrays.view(np.int64)[:, 0, -1] = length
    return arrays[:, 1:]


def varied(length: int) -> Array:
    """Zeros, (length, WIDTH)."""
    return _allocate(1, length, WIDTH)[0]


def varied_stack(count: int, length: int) -> Array:
    """Zeros, (count, length, WIDTH). A stage that is given the whole finds each series with `layer`."""
    return _allocate(count, length, WIDTH)


def broadcast(values: Array) -> Array:
    """The same values in every lane."""
    array = varied(len(values))
    array[:] = values[:, None]
    return array


def common(values: Any) -> Array:
    """Plain numbers, which all lanes share."""
    array = _allocate(1, np.size(values), 1)[0, :, 0]
    array[:] = np.ravel(values)
    return array


def layer(stack: Any, number: int) -> Any:
    """One series of a `varied_stack`."""
    return stack[number]


class SeriesType(types.CPointer, types.IterableType):
    def __init__(self, item: Any) -> None:
        super().__init__(item)
        self.name = f"series({item})"

    @property
    def iterator_type(self) -> Any:
        return _CursorType(self)


class _CursorType(types.SimpleIteratorType):
    def __init__(self, series: SeriesType) -> None:
        self.series = series
        super().__init__(f"cursor({series})", series.dtype)


lanes_series = SeriesType(lanes)
exact_series = SeriesType(exact_lanes)
float_series = SeriesType(types.float64)

register_model(SeriesType)(models.PointerModel)


@register_model(_CursorType)
class _CursorModel(models.StructModel):
    def __init__(self, manager: Any, kind: _CursorType) -> None:
        super().__init__(manager, kind, [("series", kind.series), ("position", types.EphemeralPointer(types.intp))])


def _length_of(builder: Any, series: Any) -> Any:
    words = builder.bitcast(series, _WORD.as_pointer())
    return builder.load(builder.gep(words, [_WORD(-1)]))


type_callable(len)(lambda _: lambda series: types.intp if isinstance(series, SeriesType) else None)
type_callable(layer)(lambda _: lambda stack, number: stack)


@lower_builtin(len, SeriesType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _length_of(builder, values[0])


@lower_builtin(layer, SeriesType, types.Integer)
def _layer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    stack, number = values
    stride = builder.add(_length_of(builder, stack), _WORD(1))
    return builder.gep(stack, [builder.mul(number, stride)])


@lower_builtin("getiter", SeriesType)
def _first_cursor(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    cursor = context.make_helper(builder, signature.return_type)
    cursor.series = values[0]
    cursor.position = cgutils.alloca_once_value(builder, _WORD(0))
    return cursor._getvalue()


@lower_builtin("iternext", _CursorType)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    cursor = context.make_helper(builder, signature.args[0], values[0])
    position = builder.load(cursor.position)
    more = builder.icmp_signed("<", position, _length_of(builder, cursor.series))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(builder.load(builder.gep(cursor.series, [position])))
        builder.store(builder.add(position, _WORD(1)), cursor.position)
