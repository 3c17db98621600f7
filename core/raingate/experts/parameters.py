"""Parameter tables and priors."""

import math
import re
from dataclasses import dataclass, replace
from typing import Self

from raingate.errors import InputError

PRIOR_FORMS = "a number, uniform(low, high), loguniform(low, high), normal(mean, sd) or lognormal(median, sd of log)"


@dataclass(frozen=True)
class Prior:
    """A proper prior, or a fixed value ``a``."""

    family: str
    a: float
    b: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Self:
        text = str(text).strip().lower()
        match = re.fullmatch(r"(log-?)?(uniform|normal)\s*\(([^,]+),([^,]+)\)", text)
        try:
            if match:
                prior = cls(("log" if match[1] else "") + match[2], float(match[3]), float(match[4]))
            else:
                prior = cls("fixed", float(text))
        except ValueError:
            raise InputError(f"{text!r} is not a prior. Write {PRIOR_FORMS}.") from None
        if not max(abs(prior.a), abs(prior.b)) < 1e9 or math.isnan(prior.a + prior.b):
            raise InputError(f"{text!r} is not a proper prior: its numbers must be finite, and below 1e9.")
        if prior.logarithmic and prior.a <= 0:
            raise InputError(f"In {text!r} the first number must be above zero.")
        if not prior.fixed and prior.b <= (prior.a if prior.flat else 0):
            raise InputError(f"In {text!r} the second number must be above {'the first' if prior.flat else 'zero'}.")
        return prior

    @property
    def fixed(self) -> bool:
        return self.family == "fixed"

    @property
    def flat(self) -> bool:
        return self.family.endswith("uniform")

    @property
    def logarithmic(self) -> bool:
        return self.family.startswith("log")

    @property
    def support(self) -> tuple[float, float]:
        if self.fixed or self.flat:
            return self.a, self.a if self.fixed else self.b
        return 0.0 if self.logarithmic else -math.inf, math.inf

    def __str__(self) -> str:
        return f"{self.a:.12g}" if self.fixed else f"{self.family}({self.a:.12g}, {self.b:.12g})"


@dataclass(frozen=True)
class Parameter:
    """A row of a parameter table. It generates the widgets, the help and the reference page.

    Units stay in days and mm/day at any time step. ``prior`` is a number, which fixes the parameter, or one of
    ``uniform(low, high)``, ``loguniform(low, high)``, ``normal(mean, sd)`` and ``lognormal(median, sd of log)``.
    """

    name: str
    unit: str
    meaning: str
    prior: str
    limits: tuple[float, float] = (0.0, math.inf)  # outside these the model makes no sense; priors are cut to them
    ordered: str = ""  # parameters with the same label rise in table order
    shares: str = ""  # parameters with the same label sum to at most 1
    resolved_by_step: bool = False  # a delay, whose lowest prior value and limit shrink with the time step

    def at(self, step: float) -> Self:
        """The row for a record whose rows are ``step`` days long."""
        if not self.resolved_by_step or step == 1:
            return self
        prior = Prior.parse(self.prior)
        shortest = float(f"{prior.a * step:.2g}")
        return replace(self, prior=str(replace(prior, a=shortest)), limits=(self.limits[0] * step, self.limits[1]))
