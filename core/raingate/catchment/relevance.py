"""Catchment options that would have no effect."""

from raingate.catchment.error_models import ERROR_MODELS
from raingate.catchment.model import RECOMMENDED_EXPERTS
from raingate.catchment.settings import CatchmentSettings


def idle_options(settings: CatchmentSettings) -> dict[str, str]:
    """The options whose values play no part in this model, each with what it needs."""
    experts = settings.experts or RECOMMENDED_EXPERTS
    errors = ERROR_MODELS.get(str(settings.likelihood).lower())
    untransformed = errors is not None and errors.exponent == 1 and all(p.name != "exponent" for p in errors.shared)
    idle = {}
    if len(experts) == 1 and settings.gate not in ((), ("none",)):
        idle["gate"] = "two or more experts"
    if settings.topographic_index and "topmodel" not in experts:
        idle["topographic_index"] = "the expert topmodel"
    if settings.offset is not None and untransformed and "flow" not in settings.gate:  # the gate takes flow's log too
        idle["offset"] = "a likelihood that transforms flow"
    return idle
