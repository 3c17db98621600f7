"""The choices in a catchment fit."""

import re
from dataclasses import dataclass
from typing import ClassVar

from raingate.errors import InputError
from raingate.options import Options, option
from raingate.runs.settings import Settings

MAX_EXPERTS = 4
MAX_PREDICTORS = 16
MAX_BUDGET = 100_000_000
MAX_GLUE_SAMPLES = 2_000_000

AUTOCORRELATIONS = {
    "scaled": "Count the days for what they are worth: errors persist, so a record holds less than it seems to.",
    "none": "Treat each day's error as independent. Parameter intervals will be too narrow on most rivers.",
    "ar1": "Fit a day-to-day correlation of the errors together with the model. It can distort the water balance.",
}
SAMPLERS = {
    "adaptive": "Haario's adaptive Metropolis, plus jumps drawn from a mixture fitted to the chains.",
    "haario": "Haario's adaptive Metropolis alone: a random walk that learns the shape of its steps.",
    "block": "A random walk that moves all parameters at once, with fixed, uncorrelated steps.",
    "one-at-a-time": "A random walk that moves one parameter at a time, with fixed steps.",
}


@dataclass(frozen=True, kw_only=True)
class CatchmentSettings(Settings):
    """The choices in a catchment fit."""

    kind: ClassVar[str] = "catchment"

    experts: tuple[str, ...] = option(
        (),
        "One to four of gr4j-plus (the default), gr4j, awbm, awbm1, awbm2, awbm4, simple-awbm and topmodel.",
        metavar="A,B",
    )
    autocorrelation: str = option("scaled", "How persistent errors are treated: scaled, none or ar1.")
    gate: tuple[str, ...] = option(
        (),
        "What the gate sees: rain3, rain15, rain90, season, storage, storage-change, flow, your own columns, or none.",
        metavar="A,B",
    )
    hierarchy: bool = option(False, "With three or four experts, gate between pairs and then within each pair.")
    snow: bool | None = option(None, "A snow store before the experts. Default: if temperature shows a need.")
    rain_error: str = option("none", "Spread of random storm multipliers on rain: none, infer, or e.g. 0.3.")
    priors: dict[str, str] = option(
        {},
        "Change a prior, e.g. 'x1=loguniform(50, 900)', or fix a value: bfi=0.4.",
        flag="--prior",
        metavar="NAME=PRIOR",
    )
    offset: float | None = option(None, "Added to flow (mm/day) before Box-Cox or log. Default: 1% of its mean.")
    topographic_index: tuple[float, ...] = option(
        (), "TOPMODEL's histogram, a class at a time. Default: an assumed gamma distribution.", metavar="INDEX,AREA,..."
    )
    warm_up: int = option(365, "Days at the start that only fill the stores.")
    sampler: str = option("adaptive", "adaptive, haario, block or one-at-a-time.")
    budget: int = option(1_500_000, "Model runs allowed before giving up on convergence.")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "experts", tuple(name.lower() for name in self.experts))
        for name, table in (("autocorrelation", AUTOCORRELATIONS), ("sampler", SAMPLERS)):
            if getattr(self, name) not in table:
                raise InputError(f"{getattr(self, name)!r} is not a choice of {name}. Use: {', '.join(table)}.")
        if len(self.experts) > MAX_EXPERTS:
            raise InputError(f"A mixture has at most {MAX_EXPERTS} experts, not {len(self.experts)}.")
        if len(self.gate) > MAX_PREDICTORS or len(set(self.gate)) < len(self.gate):
            raise InputError(f"The gate takes up to {MAX_PREDICTORS} predictors, each named once.")
        if self.hierarchy and len(self.experts) < 3:
            raise InputError("A hierarchy needs three or four experts.")
        if not re.fullmatch(r"none|infer|\d*\.?\d+", self.rain_error):
            raise InputError(f"The rain error is none, infer, or a spread such as 0.3: not {self.rain_error!r}.")
        if self.warm_up < 0:
            raise InputError("The warm-up cannot be negative.")
        if self.offset is not None and not 0 < self.offset < 1e4:
            raise InputError("The offset must be above zero, and below 10,000 mm/day.")
        if not 1000 <= self.budget <= MAX_BUDGET:
            raise InputError(f"The budget must be between 1,000 and {MAX_BUDGET:,} model runs.")


@dataclass(frozen=True, kw_only=True)
class GlueSettings(Options):
    samples: int = option(50_000, "Parameter sets drawn from the prior.")
    threshold: float = option(0.5, "A set is behavioural if its Nash-Sutcliffe efficiency is above this.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 100 <= self.samples <= MAX_GLUE_SAMPLES:
            raise InputError(f"GLUE takes from 100 to {MAX_GLUE_SAMPLES:,} samples.")
        if not -100 <= self.threshold < 1:
            raise InputError("The threshold is a Nash-Sutcliffe efficiency, from -100 to just below 1.")
