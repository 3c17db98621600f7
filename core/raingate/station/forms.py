"""The forms of distribution that a network can predict, and how its outputs become one."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.special import expit, softmax

from raingate.errors import InputError
from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.gamma import Gamma
from raingate.likelihoods.hurdle import Hurdle
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.transformed import Transformed
from raingate.likelihoods.warped import Warped, straighten, straighten_log_slope
from raingate.numerics.arrays import Array
from raingate.numerics.program import Stage
from raingate.station import losses
from raingate.station.tail import Tail

Part = Literal["normal", "gamma", "sinh-arcsinh"]


@dataclass(frozen=True)
class Likelihood:
    """``scale`` is what the target is modelled on. ``parts`` are the components; none means a chosen number."""

    title: str
    description: str
    stage: Stage
    scale: Literal["plain", "log", "learned"]
    parts: tuple[Part, ...] = ("normal",)
    constant_spread: bool = False
    takes_zeros: bool = True


_NORMAL, _OCCURRENCE = Stage(losses.normal), Stage(losses.occurrence)

LIKELIHOODS = {
    "sum-of-squares": Likelihood(
        "Sum of squares", "The mean alone, with one error bar for every row", _NORMAL, "plain", constant_spread=True
    ),
    "gaussian": Likelihood(
        "Gaussian", "A normal distribution whose spread varies, as for temperature", _NORMAL, "plain"
    ),
    "lognormal": Likelihood(
        "Log-normal", "Positive and skewed, as for a concentration", _NORMAL, "log", takes_zeros=False
    ),
    "bernoulli-gamma": Likelihood(
        "Bernoulli-gamma", "A chance of rain, and a gamma amount if it falls", Stage(losses.gamma), "log", ("gamma",)
    ),
    "bernoulli-mixture": Likelihood(
        "Bernoulli mixture",
        "A chance of rain, and a gated mixture of a gamma and a heavier-tailed log-normal amount",
        Stage(losses.gamma_and_lognormal),
        "log",
        ("gamma", "normal"),
    ),
    "mixture": Likelihood(
        "Mixture density", "A gated mixture of normal components", Stage(losses.normal_mixture), "learned", ()
    ),
    "warped": Likelihood(
        "Learned warp",
        "A normal distribution bent to the skew and tails that the data show",
        Stage(losses.sinh_arcsinh),
        "learned",
        ("sinh-arcsinh",),
    ),
}

_NEAR_ZERO = 0.2  # a positive target whose least value is under this share of its median may yet read zero
_LEAST_SPREAD = 1e-4  # of the standardised target
_DEEPEST = 100.0  # how far a location may lie below the centre, on a log scale
_KNEES = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32])  # in medians
_PROFILE_ROWS = 5000


def find_resolution(values: Array) -> float:
    """The usual distance from a value to the nearest different one, or 0 if values seldom repeat."""
    levels, counts = np.unique(values[values != 0], return_counts=True)
    if len(levels) < 2 or counts[counts > 1].sum() < 0.2 * counts.sum():
        return 0.0
    gaps = np.diff(levels)
    nearest = np.minimum(np.r_[np.inf, gaps], np.r_[gaps, np.inf])
    return float(f"{np.median(np.repeat(nearest, counts)):.6g}")


def find_knee(inputs: Array, values: Array, signed: bool) -> float:
    """The knee of `straighten` that gives a linear model its highest likelihood. 0 leaves the target as it is."""
    if signed or values.min() < 0:
        return 0.0
    has_zeros = values.min() == 0
    rows = np.flatnonzero(values > 0)
    rows = rows[:: len(rows) // _PROFILE_ROWS + 1]
    amounts = values[rows]
    basis = np.linalg.qr(np.c_[np.ones(len(rows)), inputs[rows, : len(rows) // 4]])[0]

    def misfit(knee: float) -> float:
        line = straighten(amounts, knee)
        residual = line - basis @ (basis.T @ line)
        return math.log(residual.std() + 1e-12 * line.std()) - straighten_log_slope(amounts, knee).mean()

    knee = float(f"{min(np.median(amounts) * _KNEES, key=misfit):.3g}")
    return knee if has_zeros or misfit(knee) < misfit(0.0) - 2 / len(rows) else 0.0


@dataclass(frozen=True, kw_only=True)
class Form:
    """A likelihood set up for one target, which the network sees as (scale(y) - centre) / width.

    Outputs: each component's location and log spread; then its skew and tail, or the gate's logits; then, if the
    target has zeros, the logit of being above zero.
    """

    name: str
    components: int
    knee: float
    centre: float
    width: float
    highest: float  # location, standardised. A component that few rows use could otherwise have an endless mean
    widest: float  # spread, likewise
    resolution: float
    hurdle: bool  # whether an output gives the chance of a zero
    unseen_zero: float  # or else the fixed chance of one, for a target that came close

    @classmethod
    def of(cls, name: str, values: Array, knee: float, resolution: float, components: int) -> Self:
        likelihood = LIKELIHOODS[name]
        knee = knee if likelihood.scale == "learned" else 0.0
        positive = likelihood.scale == "log" or knee > 0
        hurdle = positive and bool(values.min() == 0)
        near_zero = positive and not hurdle and values.min() < _NEAR_ZERO * np.median(values)
        amounts = values[values > 0] if positive else values
        line = np.log(amounts) if likelihood.scale == "log" else straighten(amounts, knee)
        usual = line.clip(*np.quantile(line, [0.01, 0.99], method="nearest"))  # one wild value must not set the scale
        usual = usual if np.ptp(usual) else line
        centre = float(usual.mean())
        width = 1.0 if "gamma" in likelihood.parts else float(usual.std())
        logarithmic = likelihood.scale == "log"
        return cls(
            name=name,
            components=len(likelihood.parts) or components,
            knee=knee,
            centre=centre,
            width=width,
            highest=(float(line.max()) - centre + 0.5) / width if logarithmic else math.inf,
            widest=float(1.5 * line.std() if logarithmic else np.ptp(line)) / width,
            resolution=resolution,
            hurdle=hurdle,
            unseen_zero=0.1 / len(values) if near_zero else 0.0,
        )

    @property
    def likelihood(self) -> Likelihood:
        return LIKELIHOODS[self.name]

    @property
    def positive(self) -> bool:
        """Whether no value below zero is possible."""
        return self.likelihood.scale == "log" or self.knee > 0

    @property
    def parts(self) -> tuple[Part, ...]:
        normals: tuple[Part, ...] = ("normal",)
        return self.likelihood.parts or normals * self.components

    @property
    def outputs(self) -> int:
        return (4 if "sinh-arcsinh" in self.parts else 3 * self.components - 1) + self.hurdle

    @property
    def locations(self) -> slice:
        return slice(0, 2 * self.components, 2)

    @property
    def spreads(self) -> slice:
        return slice(1, 2 * self.components, 2)

    @property
    def stages(self) -> list[Stage]:
        return [self.likelihood.stage, _OCCURRENCE][: 1 + self.hurdle]

    @property
    def constants(self) -> Array:
        """For the losses. No component's peak may be higher than that of a box one resolution wide."""
        floor = self.resolution / math.sqrt(2 * math.pi) / self.width
        rise = 0.0
        limit = 1.0
        if self.likelihood.scale == "log":
            floor, rise, limit = 0.0, floor / math.exp(self.centre), self.resolution / 2 / math.exp(self.centre)
        elif self.knee:
            floor = floor / self.knee
            shrink = math.exp(-self.centre) / self.knee
            rise = floor * self.knee * shrink
            limit = self.resolution / 2 * shrink
        return np.array([self.outputs - self.hurdle, max(floor, _LEAST_SPREAD), rise, self.width, limit])

    def standardise(self, values: Array) -> tuple[Array, Array, Array]:
        """The target as the network sees it, which rows are wet, and what to add to each loss to get its NLPD."""
        wet = values > 0 if self.hurdle else np.ones(len(values), bool)
        amounts = np.where(wet, values, 1.0)
        if self.likelihood.scale == "log":
            line = np.log(amounts)
            log_slope = -np.log(amounts)
        else:
            line = straighten(amounts, self.knee)
            log_slope = straighten_log_slope(amounts, self.knee)
        return wet * (line - self.centre) / self.width, wet, wet * (math.log(self.width) - log_slope)

    def bounded(self, outputs: Array, widening: float = 0.0) -> Array:
        """The outputs, changed in place: with each log spread widened, and then held within the form's limits."""
        lowest = -_DEEPEST / self.width if math.isfinite(self.highest) else -math.inf
        outputs[self.locations] = outputs[self.locations].clip(lowest, self.highest)
        outputs[self.spreads] = (outputs[self.spreads] + widening).clip(max=math.log(self.widest))
        return outputs

    def gate(self, outputs: Array) -> Array:
        """Each component's probability, (components, T)."""
        logits = outputs[2 * self.components : 3 * self.components - 1]
        return softmax(np.vstack([np.zeros_like(outputs[0]), logits]), axis=0)

    def amount(self, outputs: Array) -> Distribution:
        """From a network's outputs, (outputs, T): the distribution of the target if it is not zero."""
        parts = tuple(self._component(part, outputs[2 * k :]) for k, part in enumerate(self.parts))
        return Mixture(parts, self.gate(outputs)) if len(parts) > 1 else parts[0]

    def distribution(self, outputs: Array, tail: Tail | None = None) -> Distribution:
        """From a network's outputs, (outputs, T). A ``tail`` takes the place of the form's own."""
        amount = self.amount(outputs) if tail is None else tail.joined_to(self.amount(outputs))
        if not (self.hurdle or self.unseen_zero):
            return amount
        wet = expit(outputs[-1].clip(-30, 30)) if self.hurdle else 0 * outputs[0] + 1 - self.unseen_zero
        if isinstance(amount, Mixture):  # a pool is quicker when it can see every component
            return Mixture(tuple(Hurdle(wet, part) for part in amount.components), amount.weights)
        return Hurdle(wet, amount)

    def _component(self, part: Part, outputs: Array) -> Distribution:
        floor = losses.least_spread(np.exp(np.clip(self.width * outputs[0], -600, 600)), self.constants)
        square = floor**2 + np.exp(2 * outputs[1])
        location = self.centre + self.width * outputs[0]
        scale = self.width * np.sqrt(square)
        if part == "gamma":
            return Gamma(1 / square, np.exp(location) * square)
        if part == "sinh-arcsinh":
            skew, tail = losses.skew_and_tail(expit(outputs[2]), expit(outputs[3]))
            return Warped(location, scale * tail, self.knee, skew, tail)
        if self.knee:
            return Warped(location, scale, self.knee)
        return Transformed(location, scale, 0.0 if self.likelihood.scale == "log" else 1.0)


def check_support(name: str, values: Array, target: str) -> None:
    """Refuse a likelihood that gives some of these values no probability."""
    likelihood = LIKELIHOODS[name]
    negatives = int((values < 0).sum())
    zeros = int((values == 0).sum())
    if likelihood.scale == "log" and negatives:
        raise InputError(
            f"{target} is below zero on {negatives:,} rows, which '{name}' cannot describe. Use 'gaussian' or 'warped'."
        )
    if zeros and not likelihood.takes_zeros:
        raise InputError(
            f"{target} is zero on {zeros:,} rows, and '{name}' needs values above zero. "
            "Use 'bernoulli-gamma' or 'warped', which give zero a probability of its own."
        )


def candidates(values: Array, knee: float) -> tuple[str, ...]:
    """The likelihoods to stack when none is named, simplest first. All give a mass at zero, or none does."""
    if not knee:
        return ("gaussian", "warped", "mixture")
    if values.min() == 0:
        return ("bernoulli-gamma", "warped", "bernoulli-mixture")
    return ("lognormal", "warped", "mixture")
