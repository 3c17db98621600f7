"""Run plain scalar code on many parameter sets at once.

A runoff model is sequential in time, so the work is vectorised across parameter sets. Here numba learns a
number type that holds `WIDTH` of them in SIMD registers. Arithmetic, comparisons, ``&``, ``|``, ``min``, ``max``,
``abs``, `where`, and ``sqrt``, ``exp``, ``log`` and ``tanh`` from ``math`` or NumPy act lane by lane. A kernel written
with these also runs unchanged on floats and NumPy arrays. It cannot branch on a lane's value: it uses `where`.

The type comes in two forms. Raingate's kernels get fast, unchecked arithmetic, and users' code gets Python's own.
"""

import math
import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, overload, register_model, type_callable

from raingate.numerics import instructions
from raingate.numerics.exact import ExactEmitter
from raingate.numerics.instructions import VECTOR, Emitter

SCRATCH_SIZE = 64


class MaskType(types.Type):
    """What a comparison of lanes gives."""

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """A state that starts as a plain number is first typed as one, and so are comparisons with it."""
        return Conversion.safe if isinstance(other, types.Boolean) else None


class ExactMaskType(MaskType):
    pass


class LanesType(types.Type):
    emitter: type[Emitter] = Emitter
    mask: MaskType = MaskType("lane_mask")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


class ExactLanesType(LanesType):
    emitter = ExactEmitter
    mask = ExactMaskType("exact_lane_mask")


lanes = LanesType("lanes")
exact_lanes = ExactLanesType("exact_lanes")
for _type in (LanesType, ExactLanesType, ExactMaskType):
    register_model(_type)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
register_model(MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, instructions.MASK))


def _lanes_among(kinds: Any) -> Any:
    """The type of lanes that these operands hold or were compared from. None if they are all plain numbers."""
    return next((kind for kind in (exact_lanes, lanes) if kind in kinds or kind.mask in kinds), None)


@lower_cast(types.Number, LanesType)
def _broadcast(context: Any, builder: Any, kind: Any, _: Any, value: Any) -> Any:
    return Emitter(builder).broadcast(context.cast(builder, value, kind, types.float64))


@lower_cast(types.Boolean, MaskType)
def _broadcast_truth(context: Any, builder: Any, _: Any, mask: Any, value: Any) -> Any:
    emitter = _lanes_among([mask]).emitter(builder)
    truth = emitter.broadcast(context.cast(builder, value, types.boolean, types.float64))
    return emitter.compare(truth, emitter.as_vector(0.0), ">")


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose between two values, in a form that lets an expert run on 16 parameter sets at once.

    Both choices are worked out, so keep each in range: write ``log(max(x, 1e-9))``, not ``where(x > 0, log(x), 0)``.
    """
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def largest(value: Any) -> float:
    """The largest lane, as a plain number: for the length of a loop."""
    return value


def scratch(like: Any) -> Any:
    """A working array of `SCRATCH_SIZE` zeros, of the same type as a parameter."""
    return np.zeros(SCRATCH_SIZE)


def _teach(function: Any, arity: int, method: str, *symbol: str) -> None:
    """Define ``function``, for any mix of lanes and numbers, by a method of the emitter."""

    def typed(*kinds: Any) -> Any:
        kind = _lanes_among(kinds)
        if kind is None or not all(each == kind or isinstance(each, types.Number) for each in kinds):
            return None
        return kind.mask if method == "compare" else kind

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _lanes_among(signature.args)
        pairs = zip(values, signature.args, strict=True)
        operands = [context.cast(builder, value, given, kind) for value, given in pairs]
        return getattr(kind.emitter(builder), method)(*operands, *symbol)

    type_callable(function)(lambda _: (lambda a: typed(a)) if arity == 1 else (lambda a, b: typed(a, b)))
    mixes = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]
    for mix in mixes if arity == 2 else [(LanesType,)]:
        lower_builtin(function, *mix)(lower)


for _name in ("add", "sub", "mul", "truediv", "pow"):
    _teach(getattr(operator, _name), 2, _name)
    _teach(getattr(operator, "i" + _name), 2, _name)
for _function in (min, max):
    _teach(_function, 2, _function.__name__)
for _unary in (operator.neg, abs, math.sqrt, math.exp, math.log, math.tanh):
    _teach(_unary, 1, _unary.__name__)
for _name in ("abs", "sqrt", "exp", "log", "tanh"):
    _teach(getattr(np, _name), 1, _name)
_teach(np.minimum, 2, "min")
_teach(np.maximum, 2, "max")
_teach(math.pow, 2, "pow")
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _teach(getattr(operator, _name), 2, "compare", _symbol)


def _teach_logic(function: Any) -> None:
    """Define ``&`` or ``|`` for any mix of compared lanes and plain truth values."""

    def typed(a: Any, b: Any) -> Any:
        kind = _lanes_among((a, b))
        return kind.mask if kind and {a, b} <= {kind.mask, types.boolean} else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        masks = [context.cast(builder, value, given, signature.return_type) for value, given in pairs]
        return getattr(_lanes_among(signature.args).emitter(builder), function.__name__)(*masks)

    type_callable(function)(lambda _: typed)
    for mix in ((MaskType, MaskType), (MaskType, types.Boolean), (types.Boolean, MaskType)):
        lower_builtin(function, *mix)(lower)


_teach_logic(operator.and_)
_teach_logic(operator.or_)


@lower_builtin(operator.pow, LanesType, types.Integer)
def _whole_power(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    power = context.cast(builder, values[1], signature.args[1], types.int32)
    return signature.args[0].emitter(builder).whole_power(values[0], power)


@type_callable(where)
def _type_of_where(_: Any) -> Any:
    def typed(condition: Any, if_true: Any, if_false: Any) -> Any:
        if not isinstance(condition, MaskType | types.Boolean):
            return None
        return _lanes_among((condition, if_true, if_false)) or types.float64

    return typed


@lower_builtin(where, types.Any, types.Any, types.Any)
def _select(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = _lanes_among(signature.args) or lanes
    choices = (context.cast(builder, values[i], signature.args[i], signature.return_type) for i in (1, 2))
    return kind.emitter(builder).select(values[0], *choices)


@overload(where, strict=False)
def _where_on_arrays(condition: Any, if_true: Any, if_false: Any) -> Any:
    if isinstance(condition, types.Array):
        return lambda condition, if_true, if_false: np.where(condition, if_true, if_false)
    return None


@overload(np.clip, strict=False)
def _clip_one_number(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    """Numba has it for arrays only."""
    if isinstance(a, types.Array):
        return None
    return lambda a, a_min, a_max, out=None: min(max(a, a_min), a_max)


type_callable(largest)(lambda _: lambda value: types.float64)


@lower_builtin(largest, types.Any)
def _largest(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = _lanes_among(signature.args) or lanes
    return kind.emitter(builder).largest(context.cast(builder, values[0], signature.args[0], kind))


type_callable(scratch)(lambda _: lambda like: types.CPointer(like))


@lower_builtin(scratch, types.Any)
def _scratch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = context.get_data_type(signature.args[0])
    array = cgutils.alloca_once(builder, item, size=SCRATCH_SIZE)
    cgutils.memset(builder, array, cgutils.intp_t(SCRATCH_SIZE * context.get_abi_sizeof(item)), 0)
    return array
