"""From an expert's flow to the distribution of observed flow, and on to each observation's log density."""

from enum import IntEnum
from math import exp, inf, log
from typing import NamedTuple

from raingate.catchment.error_models import Scale
from raingate.numerics import box_cox
from raingate.numerics.box_cox import Transform
from raingate.numerics.lanes import largest
from raingate.numerics.program import Common, Stage, Varied
from raingate.numerics.special import LOG_ROOT_TWO_PI, log_normal_cdf, student_log_constant, student_score

# The kernels share one array of parameters. A model that lacks one gets the value given here.
SLOTS = {"exponent": 1.0, "dof": inf, "sigma": 1.0} | dict.fromkeys(("growth", "level", "storm", "shift", "flood"), 0.0)
EXPONENT, DOF, SIGMA, GROWTH, LEVEL, STORM, SHIFT, FLOOD = range(len(SLOTS))

_FLOOD_HEIGHT = 1.5  # above this, the spread has a slope of its own, which ordinary days would otherwise dictate
_USUAL_RANGE = 3.0  # standard deviations. Beyond them the scale stops changing, so a record flood cannot blow it up.


class ErrorForm(NamedTuple):
    """What the kernels need to know about a model, apart from its parameters."""

    first_row: int  # earlier rows are not worked out
    offset: float  # mm/day
    transform: Transform
    fitted_exponent: bool
    law: Scale
    log_flow_mean: float  # of log(flow + offset) in the fitting period
    log_flow_sd: float
    rain_error: bool
    scale_by_row: bool  # if not, the scale is sigma throughout, and is not stored
    correlated: bool  # if so, each row's normal score is stored too


class Reading(IntEnum):
    """What the gauge says about a row."""

    MISSING = 0
    MEASURED = 1
    DRY = 2


@Stage
def add_rain_variance(p: Varied, form: ErrorForm, flow: Varied, perturbed: Varied, variance: Varied) -> None:
    exponent = p[EXPONENT]
    offset = form.offset
    transform = form.transform
    for t in range(form.first_row, len(flow)):
        usual = box_cox.forward(flow[t], exponent, offset, transform)
        response = box_cox.forward(perturbed[t], exponent, offset, transform) - usual
        variance[t] += response * response


@Stage
def locate(
    p: Varied,
    form: ErrorForm,
    flow: Varied,
    recent_rain: Varied,
    rain_variance: Varied,
    location: Varied,
    log_scale: Varied,
) -> None:
    """The centre and the log scale of transformed flow."""
    exponent, _, sigma, growth, level, storm, shift, flood = p
    log_sigma = log(sigma)
    offset = form.offset
    transform = form.transform
    law = form.law
    rain_error = form.rain_error
    scale_by_row = form.scale_by_row
    mean = form.log_flow_mean
    sd = form.log_flow_sd

    for t in range(form.first_row, len(flow)):
        centre = box_cox.forward(flow[t], exponent, offset, transform)
        log_spread = log_sigma
        if law == Scale.LINEAR:
            log_spread = log(sigma + growth * flow[t])
        elif law == Scale.REFINED:
            height = min(max((log(flow[t] + offset) - mean) / sd, -_USUAL_RANGE), _USUAL_RANGE)
            log_spread += level + growth * height + storm * min(recent_rain[t], _USUAL_RANGE)
            log_spread += flood * max(height - _FLOOD_HEIGHT, 0.0)
            centre += shift * sigma * offset / (flow[t] + offset)
        if rain_error:
            log_spread = 0.5 * log(exp(2.0 * log_spread) + rain_variance[t])
        location[t] = centre
        if scale_by_row:
            log_scale[t] = log_spread


@Stage
def log_density(
    p: Varied,
    form: ErrorForm,
    readings: Common,
    transformed_flow: Common,
    log_flow: Common,
    location: Varied,
    log_scale: Varied,
    density: Varied,
    score: Varied,
) -> None:
    """Each row's log density or, if the river was dry, its log probability. ``log_flow`` is log(flow + offset)."""
    exponent = p[EXPONENT]
    dof = p[DOF]
    heavy = largest(dof) < inf
    constant = student_log_constant(dof) if heavy else -LOG_ROOT_TWO_PI
    log_spread = log(p[SIGMA])
    precision = 1.0 / p[SIGMA]
    fitted_exponent = form.fitted_exponent
    scale_by_row = form.scale_by_row
    correlated = form.correlated

    for t in range(form.first_row, len(location)):
        reading = readings[t]
        if reading == Reading.MISSING.value:
            density[t] = 0.0
            continue
        if scale_by_row:
            log_spread = log_scale[t]
            precision = exp(-log_spread)
        dry = reading == Reading.DRY.value
        observed = box_cox.power_of_log(log_flow[t], exponent) if fitted_exponent else transformed_flow[t]
        noise = (observed - location[t]) * precision
        normal = student_score(noise, dof) if heavy and (dry or correlated) else noise
        if dry:
            density[t] = log_normal_cdf(normal)
        else:
            misfit = (dof + 1.0) * log(1.0 + noise * noise / dof) if heavy else noise * noise
            density[t] = constant - log_spread - 0.5 * misfit + (exponent - 1.0) * log_flow[t]
        if correlated:
            score[t] = normal
