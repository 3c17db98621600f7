"""Parameter tables and priors."""

import math
import re
from dataclasses import dataclass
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
    """A row of a parameter table. It generates the widgets, the help and the reference page."""

    name: str
    unit: str
    meaning: str
    prior: str  # as `Prior.parse` reads it
    limits: tuple[float, float] = (0.0, math.inf)  # outside these the model makes no sense; priors are cut to them
    ordered: str = ""  # parameters with the same label rise in table order
    shares: str = ""  # parameters with the same label sum to at most 1
