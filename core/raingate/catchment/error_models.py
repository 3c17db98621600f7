"""How observed flow scatters about an expert's flow: the table of likelihoods, and their kernels."""

from dataclasses import dataclass, replace
from enum import IntEnum
from math import exp, inf, log
from typing import Any

from raingate.experts.expert import POSITIVE
from raingate.experts.parameters import Parameter
from raingate.numerics.jit import inline
from raingate.numerics.lanes import largest
from raingate.numerics.program import Common, Stage, Varied
from raingate.numerics.special import LOG_ROOT_TWO_PI, log_normal_cdf, student_log_constant, student_score


class Scale(IntEnum):
    CONSTANT = 0
    LINEAR = 1  # sigma + growth × flow
    REFINED = 2  # constant while the runoff model is fitted; afterwards log-linear in flow and recent rain


@dataclass(frozen=True)
class ErrorModel:
    name: str
    title: str
    description: str
    equations: tuple[str, ...]
    own: tuple[Parameter, ...]  # each expert has its own copy
    shared: tuple[Parameter, ...] = ()
    exponent: float = 1.0  # unless it is among the parameters
    scale: Scale = Scale.CONSTANT


_SIGMA_MM = Parameter("sigma", "mm/day", "Error scale", "loguniform(0.001, 50)", POSITIVE)
_SIGMA = Parameter("sigma", "", "Error scale of transformed flow", "loguniform(0.02, 20)", POSITIVE)
_GROWTH = Parameter("growth", "", "Rise of the error scale per unit of flow", "loguniform(0.01, 3)")
_EXPONENT = Parameter("exponent", "", "Box-Cox exponent: 0 is the log, 1 no transform", "0.2", (0.0, 1.0))
_DOF = Parameter("dof", "", "Degrees of freedom: fewer give heavier tails", "loguniform(3, 50)", (3.0, 1e4))
_BOX_COX = "g(q) = ((q + offset)^exponent − 1) / exponent"

ERROR_MODELS = {
    model.name: model
    for model in (
        ErrorModel(
            "boxcox",
            "Box-Cox",
            "Errors are normal after a power transform, so they grow with the flow.",
            (_BOX_COX, "g(observed) ~ Normal(g(flow), sigma)"),
            (_SIGMA,),
            (_EXPONENT,),
        ),
        ErrorModel(
            "two-stage",
            "Two-stage Box-Cox",
            "The runoff model is fitted with Box-Cox errors. Their spread is then fitted to the flow and recent rain.",
            (
                _BOX_COX,
                "first: g(observed) ~ Normal(g(flow), sigma)",
                "then: spread = sigma × exp(level + growth × h + flood × max(h − 1.5, 0) + storm × r)",
                "where h is log flow and r is √recent rain, both standardised",
                "and the centre moves by shift × sigma × offset / (flow + offset), so that a river can run dry",
            ),
            (_SIGMA,),
            (replace(_EXPONENT, prior="0.35"),),
            scale=Scale.REFINED,
        ),
        ErrorModel(
            "boxcox-fitted",
            "Box-Cox, fitted exponent",
            "Box-Cox errors, with the strength of the transform learnt from the data.",
            (_BOX_COX, "g(observed) ~ Normal(g(flow), sigma)"),
            (_SIGMA,),
            (replace(_EXPONENT, prior="uniform(0.001, 1)"),),
        ),
        ErrorModel(
            "gaussian",
            "Gaussian",
            "Errors are the same size at every flow, so floods dominate the fit.",
            ("observed ~ Normal(flow, sigma)",),
            (_SIGMA_MM,),
        ),
        ErrorModel(
            "heteroscedastic",
            "Heteroscedastic Gaussian",
            "Normal errors whose spread rises in step with the flow.",
            ("observed ~ Normal(flow, sigma + growth × flow)",),
            (_SIGMA_MM, _GROWTH),
            scale=Scale.LINEAR,
        ),
        ErrorModel(
            "log",
            "Log-normal",
            "Errors are proportional to the flow, so low flows weigh heavily.",
            ("log(observed + offset) ~ Normal(log(flow + offset), sigma)",),
            (_SIGMA,),
            exponent=0.0,
        ),
        ErrorModel(
            "student-t",
            "Student-t",
            "Errors rise in step with the flow and have heavy tails, so outliers pull less.",
            ("observed ~ flow + (sigma + growth × flow) × Student-t(dof)",),
            (_SIGMA_MM, _GROWTH),
            (_DOF,),
            scale=Scale.LINEAR,
        ),
    )
}

# The kernels below share one array of parameters. A model that lacks one gets the value given here.
SLOTS = {"exponent": 1.0, "dof": inf, "sigma": 1.0} | dict.fromkeys(("growth", "level", "storm", "shift", "flood"), 0.0)
EXPONENT, DOF, SIGMA, GROWTH, LEVEL, STORM, SHIFT, FLOOD = range(len(SLOTS))
REFINEMENT = ("level", "growth", "storm", "shift", "flood")  # fitted in the second stage
_FLOOD_HEIGHT = 1.5  # above this, the spread has a slope of its own, which ordinary days would otherwise dictate
# ...and one array of facts about the fit. CENTRE and SPREAD describe log flow in the fitting period.
OFFSET, TRANSFORM, SCALE, CENTRE, SPREAD, FIRST_DAY = range(6)
UNTRANSFORMED, LOGARITHM, FIXED_POWER, FITTED_POWER = range(4)
# An observation is three numbers: one of these states, transformed flow, and log(flow + offset).
MISSING, MEASURED, DRY = range(3)


@inline
def _transform(flow: Any, exponent: Any, offset: float, kind: float) -> Any:
    if kind == UNTRANSFORMED:
        return flow
    if kind == LOGARITHM:
        return log(flow + offset)
    return ((flow + offset) ** exponent - 1.0) / exponent


@Stage
def add_rain_variance(p: Varied, facts: Common, flow: Varied, perturbed: Varied, variance: Varied) -> None:
    exponent, offset, kind = p[EXPONENT], facts[OFFSET], facts[TRANSFORM]
    for day in range(int(facts[FIRST_DAY]), len(flow)):
        response = _transform(perturbed[day], exponent, offset, kind) - _transform(flow[day], exponent, offset, kind)
        variance[day] += response * response


@Stage
def locate(
    p: Varied, facts: Common, flow: Varied, recent_rain: Varied, rain_variance: Varied, location: Varied, scale: Varied
) -> None:
    """The centre and log scale of transformed flow. An empty ``scale`` stands for a constant one."""
    exponent, offset, kind, law = p[EXPONENT], facts[OFFSET], facts[TRANSFORM], facts[SCALE]
    sigma, log_sigma, growth, centre, spread = p[SIGMA], log(p[SIGMA]), p[GROWTH], facts[CENTRE], facts[SPREAD]
    for day in range(int(facts[FIRST_DAY]), len(flow)):
        middle, log_scale = _transform(flow[day], exponent, offset, kind), log_sigma
        if law == Scale.LINEAR.value:
            log_scale = log(sigma + growth * flow[day])
        elif law == Scale.REFINED.value:
            # Beyond the usual range the scale stops changing, so that a record flood cannot blow it up.
            height = min(max((log(flow[day] + offset) - centre) / spread, -3.0), 3.0)
            log_scale += p[LEVEL] + growth * height + p[STORM] * min(recent_rain[day], 3.0)
            log_scale += p[FLOOD] * max(height - _FLOOD_HEIGHT, 0.0)
            middle += p[SHIFT] * sigma * offset / (flow[day] + offset)
        if len(rain_variance):
            log_scale = 0.5 * log(exp(2.0 * log_scale) + rain_variance[day])
        location[day] = middle
        if len(scale):
            scale[day] = log_scale


@Stage
def weigh(
    p: Varied, facts: Common, seen: Common, location: Varied, scale: Varied, density: Varied, score: Varied
) -> None:
    """Each day's log density (of a dry day, its log probability) and, unless ``score`` is empty, its normal score."""
    exponent, dof, kind = p[EXPONENT], p[DOF], facts[TRANSFORM]
    heavy = largest(dof) < inf
    constant = student_log_constant(dof) if heavy else -LOG_ROOT_TWO_PI
    log_scale, precision = log(p[SIGMA]), 1.0 / p[SIGMA]
    for day in range(int(facts[FIRST_DAY]), len(location)):
        state, log_observed = seen[3 * day], seen[3 * day + 2]
        if state == MISSING:
            density[day] = 0.0
            continue
        if len(scale):
            log_scale = scale[day]
            precision = exp(-log_scale)
        observed = (exp(exponent * log_observed) - 1.0) / exponent if kind == FITTED_POWER else seen[3 * day + 1]
        noise = (observed - location[day]) * precision
        normal = student_score(noise, dof) if heavy and (state == DRY or len(score)) else noise
        if state == DRY:
            density[day] = log_normal_cdf(normal)
        else:
            misfit = (dof + 1.0) * log(1.0 + noise * noise / dof) if heavy else noise * noise
            density[day] = constant - log_scale - 0.5 * misfit + (exponent - 1.0) * log_observed
        if len(score):
            score[day] = normal
