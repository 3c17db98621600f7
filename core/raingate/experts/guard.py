"""Run a user's expert so that a failure in it can never pass for a result.

A rare parameter set at which the expert fails is given no likelihood. If failures are common, the posterior would be
cut short where the data never ruled it out, so the work stops with an error instead.
"""

import inspect
from collections.abc import Callable, Sequence
from math import inf, nan
from typing import Any

import numpy as np

from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.numerics.lanes import largest, where
from raingate.numerics.program import Common, Program, Stage, Varied, varied

ARGUMENTS = (Varied, Varied, Common, Varied, Varied, Varied)  # p, rain, pet, flow, soil, routing
TOO_MANY_FAILURES = 10  # among the 16 parameter sets that run together; a sampler proposes many far-fetched ones
_LOWEST_FLOW = -1e-9  # mm/day: below zero by rounding alone
_ADVICE = (
    "Keep divisors and the arguments of log, sqrt and ** in range with max(), even inside where(), "
    "or narrow the priors."
)


@Stage
def _screen(flow: Varied, soil: Varied, routing: Varied, first_failure: Varied) -> None:
    """Find the first step with an impossible output, or infinity if none. Such a lane's flow becomes NaN throughout."""
    first = inf
    for day in range(len(flow)):
        failure = where(abs(flow[day]) + abs(soil[day]) + abs(routing[day]) < inf, inf, day)
        first = min(first, where(flow[day] < _LOWEST_FLOW, day, failure))
    first_failure[0] = first
    if largest(-first) > -inf:
        for day in range(len(flow)):
            flow[day] = where(first < inf, nan, flow[day])


class GuardedStage(Stage):
    """A user's ``simulate``, with the names of its expert and parameters for messages."""

    def __init__(self, simulate: Callable[..., None], name: str, parameters: Sequence[str]) -> None:
        self.takes_step = len(inspect.signature(simulate).parameters) > len(ARGUMENTS)
        super().__init__(simulate, (*ARGUMENTS, float) if self.takes_step else ARGUMENTS)
        self.name = name
        self.parameters = parameters

    def join(self, program: Program, *arguments: Any) -> None:
        p, rain, pet, flow, soil, routing, step = arguments
        if step != 1 and not self.takes_step:
            raise InputError(
                f"The expert {self.name!r} runs only on daily data. For shorter steps, give its function a seventh "
                "argument, step, which is the length of a row in days."
            )
        first_failure = varied(1)
        super().join(program, *arguments)
        program.add(_screen, flow, soil, routing, first_failure)
        program.audits.append(_Audit(self, p, rain, pet, step, first_failure[0]))


class _Audit:
    """Looks at each group of parameter sets once a program has run on it."""

    def __init__(
        self, stage: GuardedStage, p: Array, rain: Array, pet: Array, step: float, first_failure: Array
    ) -> None:
        self._step = [step] if stage.takes_step else []
        self._stage = stage
        self._p, self._rain, self._pet = p, rain, pet
        self._first_failure = first_failure
        self._tried_in_python = False

    def __call__(self, results: Array) -> None:
        failed = self._first_failure[: len(results)] < inf
        unreported = failed & ~np.isnan(results)  # as in a prediction, which has no likelihood to mark
        if failed.sum() >= TOO_MANY_FAILURES or unreported.any():
            lane = int(failed.argmax())
            step = int(self._first_failure[lane]) + 1
            raise self._error(lane, f"at time step {step} its flow is negative, or an output is not a finite number")
        if not self._tried_in_python and not failed.all():
            self._try_in_python(int(failed.argmin()))
            self._tried_in_python = True

    def _try_in_python(self, lane: int) -> None:
        """Arithmetic on PET and constants alone does not go through the lanes. It is the same in all, so try one."""
        inputs = self._p[:, lane].tolist(), self._rain[:, lane].tolist(), self._pet.tolist()
        outputs = np.zeros((3, len(self._pet))).tolist()
        try:
            self._stage.function(*inputs, *outputs, *self._step)
        except (ArithmeticError, ValueError, TypeError, IndexError) as error:
            raise self._error(lane, f"Python raises {type(error).__name__} ({error})") from error

    def _error(self, lane: int, fault: str) -> InputError:
        named = zip(self._stage.parameters, self._p[:, lane], strict=False)  # constants follow the parameters
        values = ", ".join(f"{name} = {value:.4g}" for name, value in named)
        return InputError(f"The expert {self._stage.name!r} fails with {values}: {fault}. {_ADVICE}")
