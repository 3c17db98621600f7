"""Sum the days' log densities, as independent or with an AR(1) process on their normal scores."""

from math import exp, log, sqrt

from raingate.catchment.error_models import DRY, FIRST_DAY, MEASURED, MISSING
from raingate.experts.parameters import Parameter
from raingate.numerics.program import Common, Stage, Varied
from raingate.numerics.special import LOG_ROOT_TWO_PI, log_normal_cdf

PHI = Parameter("phi", "", "Correlation of one day's error with the next", "uniform(0, 0.99)", (-0.999, 0.999))


@Stage
def add_up(facts: Common, density: Varied, result: Varied) -> None:
    total = 0.0
    for day in range(int(facts[FIRST_DAY]), len(density)):
        total += density[day]
    result[0] = total


@Stage
def add_up_correlated(p: Varied, facts: Common, seen: Common, density: Varied, score: Varied, result: Varied) -> None:
    """A filter carries the mean and variance of the latent score, so a gap of k days leaves a correlation phi^k.

    A dry day says only that the score lay below a limit. The filter keeps the first two moments of that.
    """
    phi = p[0]
    fresh = 1.0 - phi * phi
    log_fresh, precision = log(fresh), 1.0 / fresh
    total, mean, variance, yesterday = 0.0, 0.0, 1.0, MISSING
    for day in range(int(facts[FIRST_DAY]), len(density)):
        state = int(seen[3 * day])
        mean, variance = phi * mean, phi * phi * variance + fresh
        if state == MEASURED:
            surprise = (score[day] - mean) ** 2
            misfit = surprise * precision + log_fresh if yesterday == MEASURED else surprise / variance + log(variance)
            total += density[day] + 0.5 * (score[day] ** 2 - misfit)
            mean, variance = score[day], 0.0
        elif state == DRY:
            limit = (score[day] - mean) / sqrt(variance)
            log_chance = log_normal_cdf(limit)
            hazard = exp(-0.5 * limit * limit - LOG_ROOT_TWO_PI - log_chance)
            total += log_chance
            mean -= sqrt(variance) * hazard
            variance *= max(1.0 - hazard * (hazard + limit), 0.0)
        yesterday = state
    result[0] = total
