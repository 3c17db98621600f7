"""Compile a user's expert, and check the result against plain Python.

It runs in lanes if it can. Code that branches on a state or keeps arrays runs one parameter set at a time instead.
"""

import inspect
import linecache
import re
import traceback
import warnings
from collections.abc import Callable
from functools import cache
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from raingate.errors import InputError
from raingate.experts.fingerprint import helpers_of
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.program import Common, Program, Stage, Varied
from raingate.numerics.series import broadcast, common, varied_stack

ARGUMENTS = (Varied, Varied, Common, Varied, Varied, Varied)  # p, rain, pet, flow, soil, routing
OUTPUTS = ("flow", "soil", "routing")
ARITHMETIC_FAULTS = (ArithmeticError, ValueError)  # which a far-fetched parameter set may cause in sound code

_COMPILER_FAULTS = (NumbaError, UnsupportedBytecodeError, NotImplementedError, AssertionError)
_TRIAL_DAYS = 120
_TOLERANCE = 1e-7

Simulate = Callable[..., None]


class Trial(NamedTuple):
    """Some parameter sets and weather, and what plain Python makes of them."""

    values: Array  # (sets, parameters and constants)
    rain: Array
    pet: Array
    outputs: Array  # (3, days, sets), and NaN for a set at which the arithmetic fails


def takes_step(simulate: Simulate) -> bool:
    return len(inspect.signature(simulate).parameters) > len(ARGUMENTS)


def in_python(simulate: Simulate, p: Array, rain: Array, pet: Array, step: float) -> Array:
    """Flow, soil water and routing water, (3, rows)."""
    outputs = np.zeros((len(OUTPUTS), len(pet)))
    with np.errstate(divide="raise", invalid="raise", over="raise"):  # as Python's own floats do
        simulate(p.copy(), rain.copy(), pet.copy(), *outputs, *[step] * takes_step(simulate))
    return outputs


def failing_line(error: BaseException, simulate: Simulate) -> str:
    """Where in the user's code an error arose, in running it or in compiling it."""
    files = {function.__code__.co_filename for function in helpers_of(simulate, {simulate})}  # type: ignore[arg-type]
    frames = [(frame.filename, frame.lineno or 0) for frame in traceback.extract_tb(error.__traceback__)]
    named = [(file, int(line)) for file, line in re.findall(r'File "([^"]+)", line (\d+)', str(error))]
    own = [(file, line) for file, line in reversed(frames) if file in files]
    own += [(known, line) for file, line in named for known in files if Path(known).name == Path(file).name]
    file, line = own[0] if own else (simulate.__code__.co_filename, simulate.__code__.co_firstlineno)
    text = linecache.getline(file, line).strip()
    return f"line {line} of {Path(file).name}" + (f" ({text})" if text else "")


def compiled(simulate: Simulate, name: str, values: Array) -> Stage:
    """The quickest stage that agrees with plain Python at these rows of parameters and constants."""
    trial = tried(simulate, name, values)
    for helper in helpers_of(simulate, set()):  # type: ignore[arg-type]
        _let_numba_call(helper)
    with warnings.catch_warnings(action="ignore"):
        in_lanes = Stage(simulate, (*ARGUMENTS, float) if takes_step(simulate) else ARGUMENTS, exact=True)
        try:
            if not _disagreement(in_lanes, trial):
                return in_lanes
        except Exception:  # whatever lanes cannot do, plain numbers still may
            pass
        try:
            one_at_a_time = _one_at_a_time(simulate)
            fault = _disagreement(one_at_a_time, trial)
        except _COMPILER_FAULTS as error:
            raise InputError(
                f"The expert {name!r} cannot be compiled at {failing_line(error, simulate)}. "
                "Keep to numbers, arrays, loops, your own functions, and what numba supports of math and NumPy."
            ) from None
    if fault:
        raise InputError(
            f"The expert {name!r} gives another {fault} when compiled than in plain Python. "
            "It may not use random numbers, or keep anything from one call to the next."
        )
    return one_at_a_time


@cache
def _let_numba_call(helper: Callable[..., Any]) -> None:
    numba.extending.register_jitable(fastmath=False, boundscheck=True)(helper)


def tried(simulate: Simulate, name: str, values: Array, step: float = 1.0) -> Trial:
    """Run it in plain Python, which raises `InputError` where compiled code would write outside its arrays."""
    rng = np.random.default_rng(0)
    rain = rng.gamma(0.6, 25.0, _TRIAL_DAYS) * (rng.random(_TRIAL_DAYS) < 0.4)
    rain[-1] = 5.0  # so that an index of -1, which only Python takes for the last day, shows
    pet = rng.uniform(0.1, 6.0, _TRIAL_DAYS)
    outputs = np.full((len(OUTPUTS), _TRIAL_DAYS, len(values)), nan)
    for number, p in enumerate(values):
        try:
            outputs[:, :, number] = in_python(simulate, p, rain, pet, step)
        except Exception as error:
            hopeless = number == len(values) - 1 and np.isnan(outputs).all()
            if hopeless or not isinstance(error, ARITHMETIC_FAULTS):
                fault = f"{type(error).__name__} ({error})"
                raise InputError(f"The expert {name!r} raises {fault} at {failing_line(error, simulate)}.") from None
    if not np.any(outputs[0] != 0):
        raise InputError(f"The expert {name!r} gives no flow. Write each row's into its array, as in flow[t] = runoff.")
    return Trial(values, rain, pet, outputs)


def _disagreement(stage: Stage, trial: Trial) -> str:
    """The first output in which the stage differs from Python, if any does. It must also leave its inputs alone."""
    program = Program()
    p = program.parameters(range(trial.values.shape[1]))
    rain = broadcast(trial.rain)
    pet = common(trial.pet)
    outputs = varied_stack(len(OUTPUTS), len(trial.rain))
    program.add(stage, p, rain, pet, *outputs, 1.0)
    program.run(trial.values)
    if not (np.array_equal(rain[:, 0], trial.rain) and np.array_equal(pet, trial.pet)):
        return "forcing"
    if not np.array_equal(p.T, trial.values):
        return "parameter"
    worked = np.isfinite(trial.outputs).all(axis=(0, 1))
    for name, found, expected in zip(OUTPUTS, outputs, trial.outputs, strict=True):
        if not np.allclose(found[:, worked], expected[:, worked], _TOLERANCE, _TOLERANCE):
            return name
    return ""


def _one_at_a_time(simulate: Simulate) -> Stage:
    """Each lane in turn, on copies of its arrays, with Python's checks on indices and division."""
    scalar = numba.njit(simulate, boundscheck=True)
    if takes_step(simulate):
        with_step = scalar
    else:
        with_step = numba.njit(
            lambda p, rain, pet, flow, soil, routing, step: scalar(p, rain, pet, flow, soil, routing)
        )

    def each_lane(p: Any, rain: Any, pet: Any, flow: Any, soil: Any, routing: Any, step: float) -> None:
        rows = len(pet)
        for lane in range(WIDTH):
            own_p = np.empty(len(p))
            for i in range(len(p)):
                own_p[i] = p[i * WIDTH + lane]
            series = np.zeros((5, rows))  # rain, PET and the outputs
            for t in range(rows):
                series[0, t] = rain[t * WIDTH + lane]
                series[1, t] = pet[t]
            try:
                with_step(own_p, series[0], series[1], series[2], series[3], series[4], step)
            except Exception:
                series[2, 0] = nan
            for t in range(rows):
                flow[t * WIDTH + lane] = series[2, t]
                soil[t * WIDTH + lane] = series[3, t]
                routing[t * WIDTH + lane] = series[4, t]

    return Stage(each_lane, (Common,) * len(ARGUMENTS) + (float,), exact=True)
