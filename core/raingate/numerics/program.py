"""Chain lane kernels into one program, and run it over a batch of parameter sets without holding the GIL.

Each kernel is compiled once, on its own, and called through its address. So any combination of experts,
gates and error models runs with no further compilation.
"""

import inspect
import threading
from collections.abc import Callable, Sequence
from typing import Annotated, Any, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.jit import FLAGS, cached, kernel
from raingate.numerics.series import broadcast, exact_series, float_series, lanes_series, varied

Varied = Annotated[Any, "an array whose items differ between parameter sets"]
Common = Annotated[Any, "an array of plain numbers"]

_MAX_ARGUMENTS = 9
_CALL = np.dtype([("address", "i8"), ("count", "i8"), ("arrays", "i8", _MAX_ARGUMENTS), ("number", "f8")])
_compile_lock = threading.Lock()
_programs = threading.local()


def is_built_in(function: Callable[..., None]) -> bool:
    """False for a function that a user wrote."""
    return (function.__module__ or "").startswith("raingate.")


def _record_type(form: Any) -> np.dtype:
    """The layout in memory of a named tuple of floats, whole numbers, truth values and enumerations."""
    kinds = {float: "f8", bool: "?"}
    return np.dtype([(name, kinds.get(kind, "i8")) for name, kind in get_type_hints(form).items()], align=True)


class Stage:
    """A kernel whose arguments are each `Varied`, `Common` or a named tuple of numbers, and at most one last ``float``.

    Only Raingate's own kernels are cached: a change to something that a user's kernel calls could not be seen.
    Only they get the unchecked arithmetic, unless ``exact`` says otherwise.
    """

    def __init__(
        self, function: Callable[..., None], arguments: Sequence[Any] | None = None, exact: bool | None = None
    ) -> None:
        self.function = function
        exact = not is_built_in(function) if exact is None else exact
        self._cached = is_built_in(function) and not exact
        self._flags = FLAGS | {"fastmath": False} if exact else FLAGS
        if arguments is None:
            hints = get_type_hints(function, include_extras=True)
            arguments = [hints[name] for name in inspect.signature(function).parameters]
        known = {Varied: exact_series if exact else lanes_series, Common: float_series, float: types.float64}
        self._signature = types.void(*(known.get(kind) or numba.from_dtype(_record_type(kind)) for kind in arguments))
        self._compiled: Any = None

    @property
    def address(self) -> int:
        with _compile_lock:
            if self._compiled is None and self._cached:
                with cached(self.function):
                    self._compiled = numba.cfunc(self._signature, cache=True, **self._flags)(self.function)
            elif self._compiled is None:
                self._compiled = numba.cfunc(self._signature, **self._flags)(self.function)
        return self._compiled.address

    def join(self, program: "Program", *arguments: Any) -> None:
        """Put this stage at the end of a program."""
        program.call(self.address, *arguments)


@Stage
def clear(series: Varied) -> None:
    for row in range(len(series)):
        series[row] = 0.0


class Program:
    """A list of calls and the arrays they work on. One thread uses it at a time."""

    def __init__(self) -> None:
        self.result = varied(1)  # some stage leaves its answer here
        self.audits: list[Callable[[Array], None]] = []  # each sees the results of every `WIDTH` rows, and may raise
        self._calls = np.zeros(0, _CALL)
        self._loads = np.zeros((0, 2), np.int64)
        self._arrays: list[Array] = []

    def parameters(self, columns: Sequence[int | None], constants: Sequence[float] = ()) -> Array:
        """An array that is filled from these columns of each batch, followed by the constants. None skips a slot."""
        array = broadcast(np.concatenate([np.zeros(len(columns)), constants]))
        loads = [(array[slot].ctypes.data, column) for slot, column in enumerate(columns) if column is not None]
        self._loads = np.concatenate([self._loads, np.array(loads, np.int64).reshape(-1, 2)])
        self._arrays.append(array)
        return array

    def add(self, stage: Stage, *arguments: Any) -> None:
        stage.join(self, *arguments)

    def call(self, address: int, *arguments: Any) -> None:
        arrays = [
            np.array(tuple(argument), _record_type(type(argument))) if isinstance(argument, tuple) else argument
            for argument in arguments
            if isinstance(argument, tuple | np.ndarray)
        ]
        number = arguments[-1] if len(arrays) < len(arguments) else 0.0
        addresses = np.pad([array.ctypes.data for array in arrays], (0, _MAX_ARGUMENTS - len(arrays)))
        self._calls = np.append(self._calls, np.array((address, len(arrays), addresses, number), _CALL))
        self._arrays.extend(arrays)

    def run(self, values: Array) -> Array:
        """The result for each row. The working arrays are left as the last `WIDTH` rows made them."""
        results = np.empty(len(values))
        values = np.ascontiguousarray(values)
        if not self.audits:
            _run(self._calls, self._loads, self.result, values, results)
            return results
        for first in range(0, len(values), WIDTH):
            rows = slice(first, first + WIDTH)
            _run(self._calls, self._loads, self.result, values[rows], results[rows])
            for audit in self.audits:
                audit(results[rows])
        return results


def elementwise(stage: Stage, *arrays: Array) -> Array:
    """Run ``stage(p, result)`` on each item of some arrays that broadcast together. ``p`` holds an item of each."""
    name = str(id(stage))
    if (program := vars(_programs).get(name)) is None:
        program = vars(_programs)[name] = Program()
        program.add(stage, program.parameters(range(len(arrays))), program.result)
    items = np.stack(np.broadcast_arrays(*arrays), axis=-1, dtype=np.float64)
    return program.run(items.reshape(-1, len(arrays))).reshape(items.shape[:-1])


@intrinsic
def _call(_: Any, address: Any, count: Any, arrays: Any, number: Any) -> Any:
    """Call the function at an address with ``count`` arrays and a number, which C lets it ignore."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, count, arrays, number = values
        word = ir.IntType(64)
        first = context.make_array(signature.args[2])(context, builder, arrays).data
        pointers = [builder.load(builder.gep(first, [word(i)])) for i in range(_MAX_ARGUMENTS)]
        for taken in range(1, _MAX_ARGUMENTS + 1):
            with builder.if_then(builder.icmp_signed("==", count, word(taken))):
                function = ir.FunctionType(ir.VoidType(), [word] * taken + [number.type])
                builder.call(builder.inttoptr(address, function.as_pointer()), [*pointers[:taken], number])

    return types.void(address, count, arrays, number), emit


@intrinsic
def _floats_at(_: Any, address: Any) -> Any:
    return types.CPointer(types.float64)(address), lambda c, builder, s, values: builder.inttoptr(
        values[0], ir.DoubleType().as_pointer()
    )


@kernel
def _run(calls: Array, loads: Array, result: Array, values: Array, results: Array) -> None:
    for first in range(0, len(values), WIDTH):
        for load in range(len(loads)):
            slot = _floats_at(loads[load, 0])
            for lane in range(WIDTH):
                slot[lane] = values[min(first + lane, len(values) - 1), loads[load, 1]]
        for call in calls:
            _call(call.address, call.count, call.arrays, call.number)
        for lane in range(min(WIDTH, len(values) - first)):
            results[first + lane] = result[0, lane]
