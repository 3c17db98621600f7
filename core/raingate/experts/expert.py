"""What makes a runoff model an expert."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from raingate.errors import InputError
from raingate.experts.fingerprint import fingerprint
from raingate.experts.guard import GuardedStage
from raingate.experts.parameters import Parameter
from raingate.numerics.jit import inline
from raingate.numerics.program import Stage, is_built_in

FRACTION = (0.0, 1.0)
POSITIVE = (1e-6, float("inf"))


@inline
def kept_over(step: float, daily_share: Any) -> Any:
    """The share of a linear store that remains after ``step`` days, from the share that remains after one."""
    return daily_share if step == 1.0 else daily_share**step


@dataclass(frozen=True)
class Expert:
    """A runoff model: a table of parameters, and a function that runs through a record.

    ``simulate(p, rain, pet, flow, soil, routing, step)`` runs the model over a record, as plain scalar code.

    ``p`` holds the parameters in table order, then the constants. ``rain`` and ``pet`` are rates in mm/day, one for
    each row, and ``step`` is the length of a row in days. For each row the function writes the flow (mm/day), and the
    water left in the soil and in the routing stores (mm). A function without ``step`` runs on daily rows only.

    Attributes:
        name: What a fit calls it, in lower-case letters, digits and hyphens.
        title: What pages and reports call it.
        parameters: A `Parameter` for each number that is fitted.
        simulate: The function above.
        description: A sentence for the Model page.
        equations: Plain text, a line each.
        constants: Numbers that follow the parameters in ``p``.
    """

    name: str
    title: str
    parameters: tuple[Parameter, ...]
    simulate: Callable[..., None]
    description: str = ""
    equations: tuple[str, ...] = ()
    constants: tuple[float, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of a user's code, with its helpers, constants and order of parameters. Empty for Raingate's own."""
        if is_built_in(self.simulate):
            return ""
        return fingerprint(self.simulate, [parameter.name for parameter in self.parameters], self.constants)

    def check(self) -> None:
        """Compile a user's code now, and raise `InputError` if it is unsound."""
        if not (self.parameters and all(isinstance(parameter, Parameter) for parameter in self.parameters)):
            raise InputError(f"The expert {self.name!r} needs a tuple of one or more raingate.Parameter.")
        names = list(inspect.signature(self.simulate).parameters) if inspect.isfunction(self.simulate) else []
        if len(names) < 6 or names[6:] not in ([], ["step"]):
            raise InputError(
                f"The expert {self.name!r} needs a plain function of p, rain, pet, flow, soil and routing. "
                "A seventh argument must be called step."
            )
        _ = self.stage, self.fingerprint  # the second travels with the expert, to workers that lack its source

    def parameters_at(self, step: float) -> tuple[Parameter, ...]:
        """The parameter table for rows of ``step`` days."""
        return tuple(parameter.at(step) for parameter in self.parameters)

    @property
    def stage(self) -> Stage:
        if is_built_in(self.simulate):
            return _stage(self.simulate)
        return _guarded_stage(self.simulate, self.name, tuple(self.parameters), tuple(self.constants))


@cache
def _stage(simulate: Callable[..., None]) -> Stage:
    return Stage(simulate)


_guarded_stage = cache(GuardedStage)
