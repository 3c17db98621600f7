"""A numba type for one single-precision number from each of 64 rows, held in SIMD registers.

A tile is addressed as ``(array, n)``: the n-th run of 64 items in a contiguous array. Nothing checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from raingate.numerics.instructions import VECTOR, WIDTH, Emitter

TILE = 64  # rows
PARTIALS = 8  # running sums kept for each dot product
GROUPS = TILE // WIDTH
SLOTS = 24  # a likelihood sees a tile as (GROUPS, SLOTS, WIDTH) doubles

_TILE, _PARTIAL, _GROUP = (ir.VectorType(ir.FloatType(), size) for size in (TILE, PARTIALS, WIDTH))
_LARGEST_SLOPE = 1e12  # keeps a wild trial step finite in single precision
# Lambert's continued fraction for tanh, nine terms deep: within 1e-5 up to where it reaches 1.
_TANH_ABOVE = (1.0, 990.0, 135135.0, 4729725.0, 34459425.0)
_TANH_BELOW = (45.0, 13860.0, 945945.0, 16216200.0, 34459425.0)
_TANH_LIMIT = 6.29


class _Tiles(Emitter):
    flags = ("contract",)
    vector = _TILE

    def clip(self, value: Any, limit: float) -> Any:
        """NaN becomes the upper limit."""
        return self.max(self.as_vector(-limit), self.min(self.as_vector(limit), value))


class TileType(types.Type):
    pass


tile = TileType("tile")
register_model(TileType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _TILE))


def _typed(result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """An intrinsic's signature and code. ``emit`` gets the builder, then the arguments, arrays as pointers."""
    kinds = tuple(types.intp if isinstance(kind, types.Integer) else kind for kind in kinds)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(kinds, values, strict=True)
        ]
        value = emit(builder, *arguments)
        return context.get_dummy_value() if result is types.void else value

    return result(*kinds), lower


def _at(builder: Any, data: Any, kind: Any, position: Any) -> Any:
    return builder.gep(builder.bitcast(data, kind.as_pointer()), [position])


def _slot(builder: Any, data: Any, group: int, slot: Any) -> Any:
    return _at(builder, data, VECTOR, builder.add(slot, slot.type(group * SLOTS)))


def _part(builder: Any, value: Any, number: int, size: int) -> Any:
    return _Tiles(builder).pick(value, value, range(number * size, (number + 1) * size))


@intrinsic
def zeros(_: Any) -> Any:
    return _typed(tile, (), lambda builder: _TILE([0.0] * TILE))


@intrinsic
def load(_: Any, array: Any, position: Any) -> Any:
    return _typed(tile, (array, position), lambda b, data, n: b.load(_at(b, data, _TILE, n), align=4))


@intrinsic
def store(_: Any, array: Any, position: Any, value: Any) -> Any:
    return _typed(types.void, (array, position, value), lambda b, data, n, v: b.store(v, _at(b, data, _TILE, n), 4))


@intrinsic
def times(_: Any, first: Any, second: Any) -> Any:
    return _typed(tile, (first, second), lambda builder, a, b: builder.fmul(a, b))


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, value: Any) -> Any:
    """total + factor × value."""

    def emit(builder: Any, total: Any, factor: Any, value: Any) -> Any:
        tiles = _Tiles(builder)
        return tiles.add(tiles.mul(tiles.broadcast(factor), value), total)

    return _typed(tile, (total, types.float32, value), emit)


@intrinsic
def add_product(_: Any, sums: Any, position: Any, first: Any, second: Any) -> Any:
    """Add the dot product of two tiles to the `PARTIALS` running sums in row ``position``."""

    def emit(builder: Any, data: Any, position: Any, first: Any, second: Any) -> None:
        place = _at(builder, data, _PARTIAL, position)
        total = builder.load(place, align=4)
        for number in range(TILE // PARTIALS):
            a, b = (_part(builder, value, number, PARTIALS) for value in (first, second))
            total = _Tiles(builder).add(_Tiles(builder).mul(a, b), total)
        builder.store(total, place, 4)

    return _typed(types.void, (sums, position, first, second), emit)


@intrinsic
def tanh(_: Any, value: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        tiles = _Tiles(builder)
        value = tiles.clip(value, _TANH_LIMIT)
        square = tiles.mul(value, value)
        above = tiles.mul(value, tiles.polynomial(_TANH_ABOVE, square))
        return tiles.truediv(above, tiles.polynomial(_TANH_BELOW, square))

    return _typed(tile, (value,), emit)


@intrinsic
def widen(_: Any, array: Any, slot: Any, value: Any) -> Any:
    """Store a tile in one slot of a likelihood's array."""

    def emit(builder: Any, data: Any, slot: Any, value: Any) -> None:
        for group in range(GROUPS):
            wide = builder.fpext(_part(builder, value, group, WIDTH), VECTOR)
            builder.store(wide, _slot(builder, data, group, slot), 8)

    return _typed(types.void, (array, slot, value), emit)


@intrinsic
def narrow(_: Any, array: Any, slot: Any) -> Any:
    """Load a tile from one slot of a likelihood's array."""

    def emit(builder: Any, data: Any, slot: Any) -> Any:
        parts = [builder.fptrunc(builder.load(_slot(builder, data, g, slot), align=8), _GROUP) for g in range(GROUPS)]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_Tiles(builder).pick(a, b, range(2 * a.type.count)) for a, b in pairs]
        return _Tiles(builder).clip(parts[0], _LARGEST_SLOPE)

    return _typed(tile, (array, slot), emit)


@intrinsic
def run_stage(_: Any, address: Any, outputs: Any, constants: Any, slopes: Any) -> Any:
    """Call a compiled likelihood on each group of a tile."""

    def emit(builder: Any, address: Any, outputs: Any, constants: Any, slopes: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [VECTOR.as_pointer(), constants.type, VECTOR.as_pointer()])
        for group in range(GROUPS):
            first, second = (_slot(builder, data, group, cgutils.intp_t(0)) for data in (outputs, slopes))
            builder.call(builder.inttoptr(address, kind.as_pointer()), [first, constants, second])

    return _typed(types.void, (address, outputs, constants, slopes), emit)
