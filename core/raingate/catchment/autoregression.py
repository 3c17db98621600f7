"""Sum the rows' log densities, as independent or with an AR(1) process on their normal scores."""

from dataclasses import replace
from math import exp, log, sqrt

from raingate.catchment.error_kernels import ErrorForm, Reading
from raingate.experts.expert import kept_over
from raingate.experts.parameters import Parameter
from raingate.numerics.program import Common, Stage, Varied
from raingate.numerics.special import LOG_ROOT_TWO_PI, log_normal_cdf

PHI = Parameter("phi", "", "Correlation of one day's error with the next", "uniform(0, 0.99)", (-0.999, 0.999))


def phi_at(step: float) -> Parameter:
    """The correlation is always that over a day. Over part of a day, a negative one has no meaning."""
    return PHI if step == 1 else replace(PHI, limits=(0.0, PHI.limits[1]))


@Stage
def add_up(form: ErrorForm, density: Varied, result: Varied) -> None:
    total = 0.0
    for t in range(form.first_row, len(density)):
        total += density[t]
    result[0] = total


@Stage
def add_up_correlated(
    p: Varied, form: ErrorForm, readings: Common, density: Varied, score: Varied, result: Varied, step: float
) -> None:
    """A filter carries the mean and variance of the latent score, so a gap of k days leaves a correlation phi^k.

    A dry row says only that the score lay below a limit. The filter keeps the first two moments of that.
    """
    phi = kept_over(step, p[0])
    fresh = 1.0 - phi * phi
    log_fresh = log(fresh)
    precision = 1.0 / fresh
    total = 0.0
    mean = 0.0
    variance = 1.0
    follows_measurement = False
    for t in range(form.first_row, len(density)):
        mean = phi * mean
        variance = phi * phi * variance + fresh
        measured = readings[t] == Reading.MEASURED.value
        if measured:
            surprise = (score[t] - mean) ** 2
            misfit = surprise * precision + log_fresh if follows_measurement else surprise / variance + log(variance)
            total += density[t] + 0.5 * (score[t] ** 2 - misfit)
            mean = score[t]
            variance = 0.0
        elif readings[t] == Reading.DRY.value:
            limit = (score[t] - mean) / sqrt(variance)
            log_chance = log_normal_cdf(limit)
            hazard = exp(-0.5 * limit * limit - LOG_ROOT_TWO_PI - log_chance)
            total += log_chance
            mean -= sqrt(variance) * hazard
            variance *= max(1.0 - hazard * (hazard + limit), 0.0)
        follows_measurement = measured
    result[0] = total
