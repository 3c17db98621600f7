"""Run a user's expert so that a failure in it can never pass for a result.

A rare parameter set at which the expert fails is given no likelihood. If failures are common, the posterior would be
cut short where the data never ruled it out, so the work stops with an error instead.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, nan
from typing import Any

import numpy as np

from raingate.errors import InputError
from raingate.experts.compiling import compiled, failing_line, in_python, takes_step, tried
from raingate.experts.parameters import Parameter, Prior
from raingate.experts.priors import ModelParameter, PriorMap
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.lanes import largest, where
from raingate.numerics.program import Program, Stage, Varied, clear
from raingate.numerics.series import varied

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
    """A user's ``simulate``, compiled and checked. Making one raises `InputError` if the code is unsound."""

    def __init__(
        self, simulate: Callable[..., None], name: str, parameters: Sequence[Parameter], constants: Sequence[float]
    ) -> None:
        self.function = simulate
        self.name = name
        self.parameter_names = [parameter.name for parameter in parameters]
        prior = PriorMap([ModelParameter(p.name, "", p, Prior.parse(p.prior)) for p in parameters])
        values = prior.values(np.random.default_rng(0).standard_normal((WIDTH, len(prior.free))))
        self._values = np.hstack([values, np.tile(constants, (WIDTH, 1))])
        self._steps_tried = {1.0}
        self.compiled = compiled(simulate, name, self._values)

    def join(self, program: Program, *arguments: Any) -> None:
        p, rain, pet, flow, soil, routing, step = arguments
        if step != 1 and not takes_step(self.function):
            raise InputError(
                f"The expert {self.name!r} runs only on daily data. For shorter steps, give its function a seventh "
                "argument, step, which is the length of a row in days."
            )
        if step not in self._steps_tried:
            tried(self.function, self.name, self._values, step)
            self._steps_tried.add(step)
        if np.shares_memory(soil, routing):  # a user's code may read yesterday's level back
            routing = varied(len(routing))
        first_failure = varied(1)
        for output in (flow, soil, routing):
            program.add(clear, output)
        program.add(self.compiled, p, rain, pet, flow, soil, routing, step)
        program.add(_screen, flow, soil, routing, first_failure)
        program.audits.append(_Audit(self, p, rain, pet, step, first_failure[0]))


@dataclass
class _Audit:
    """Looks at each group of parameter sets once a program has run on it."""

    stage: GuardedStage
    p: Array
    rain: Array
    pet: Array
    step: float
    first_failure: Array
    tried_in_python: bool = False

    def __call__(self, results: Array) -> None:
        failed = self.first_failure[: len(results)] < inf
        unreported = failed & ~np.isnan(results)  # as in a prediction, which has no likelihood to mark
        if failed.sum() >= TOO_MANY_FAILURES or unreported.any():
            lane = int(failed.argmax())
            row = int(self.first_failure[lane]) + 1
            self._try_in_python(lane, f"at time step {row} ")
            raise self._error(lane, f"at time step {row} its flow is negative, or an output is not a finite number")
        if not self.tried_in_python and not failed.all():
            self._try_in_python(int(failed.argmin()))  # arithmetic on PET alone does not go through the lanes
            self.tried_in_python = True

    def _try_in_python(self, lane: int, when: str = "") -> None:
        try:
            in_python(self.stage.function, self.p[:, lane], self.rain[:, lane], self.pet, self.step)
        except (ArithmeticError, ValueError, TypeError, IndexError) as error:
            place = failing_line(error, self.stage.function)
            raise self._error(lane, f"{when}Python raises {type(error).__name__} ({error}) at {place}") from error

    def _error(self, lane: int, fault: str) -> InputError:
        named = zip(self.stage.parameter_names, self.p[:, lane], strict=False)  # constants follow the parameters
        values = ", ".join(f"{name} = {value:.4g}" for name, value in named)
        return InputError(f"The expert {self.stage.name!r} fails with {values}: {fault}. {_ADVICE}")
