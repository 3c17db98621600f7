"""What makes a runoff model an expert."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from raingate.experts.fingerprint import fingerprint
from raingate.experts.guard import GuardedStage
from raingate.experts.parameters import Parameter
from raingate.numerics.program import Stage, is_built_in

FRACTION = (0.0, 1.0)
POSITIVE = (1e-6, float("inf"))


@dataclass(frozen=True)
class Expert:
    """``simulate(p, rain, pet, flow, soil, routing, step)`` runs the model over a record, as plain scalar code.

    ``p`` holds the parameters in table order, then the constants. For each day it writes the flow (mm/day) and
    the water left in the soil and in the routing stores (mm). See `raingate.numerics.lanes` for what it may call.
    """

    name: str
    title: str
    parameters: tuple[Parameter, ...]
    simulate: Callable[..., None]
    description: str = ""
    equations: tuple[str, ...] = ()  # plain text, a line each
    constants: tuple[float, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of a user's code, with its helpers, constants and order of parameters. Empty for Raingate's own."""
        if is_built_in(self.simulate):
            return ""
        return fingerprint(self.simulate, [parameter.name for parameter in self.parameters], self.constants)

    @property
    def stage(self) -> Stage:
        if is_built_in(self.simulate):
            return _stage(self.simulate)
        return _guarded_stage(self.simulate, self.name, tuple(parameter.name for parameter in self.parameters))


@cache
def _stage(simulate: Callable[..., None]) -> Stage:
    return Stage(simulate)


_guarded_stage = cache(GuardedStage)
