"""The log posterior as one would write it in plain numba: one parameter set at a time, with libm's functions.

It is what emcee and SPOTPY are given, and what the vectorised kernels are timed against.
"""

import math

import numba
import numpy as np

from raingate.catchment.model import CatchmentModel

EXPONENT = 0.2
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
compiled = numba.njit(error_model="numpy", fastmath={"contract", "arcp", "nsz"})


@compiled
def log_density(flow, sigma, log_sigma, offset, observed, transformed, jacobian):
    noise = (transformed - ((flow + offset) ** EXPONENT - 1) / EXPONENT) / sigma
    if observed == 0:
        if noise < -30:  # where erfc underflows
            return -0.5 * noise * noise - math.log(-noise - 1 / noise) - LOG_ROOT_TWO_PI
        return math.log(0.5 * math.erfc(-noise / math.sqrt(2)))
    return jacobian - 0.5 * noise * noise - log_sigma - LOG_ROOT_TWO_PI


@compiled
def awbm(p, rain, pet, observed, transformed, jacobian, predictors, offset):
    bfi, k_base, k_surf, c1, c2, c3, a1, a2, sigma = p
    s1 = s2 = s3 = base = surface = total = 0.0
    log_sigma = math.log(sigma)
    for day in range(len(rain)):
        net = rain[day] - pet[day]
        u1, u2, u3 = max(s1 + net, 0.0), max(s2 + net, 0.0), max(s3 + net, 0.0)
        s1, s2, s3 = min(u1, c1), min(u2, c2), min(u3, c3)
        spill = a1 * (u1 - s1) + a2 * (u2 - s2) + (1 - a1 - a2) * (u3 - s3)
        base, surface = base + bfi * spill, surface + (1 - bfi) * spill
        flow = (1 - k_base) * base + (1 - k_surf) * surface
        base, surface = k_base * base, k_surf * surface
        if observed[day] >= 0:
            total += log_density(flow, sigma, log_sigma, offset, observed[day], transformed[day], jacobian[day])
    return total


@compiled
def simple_step(level, base, net, s_max, bfi, k):
    water = max(level + net, 0.0)
    spill = max(water - s_max, 0.0)
    base += bfi * spill
    return water - spill, k * base, (1 - bfi) * spill + (1 - k) * base


@compiled
def two_simple_awbms(p, rain, pet, observed, transformed, jacobian, predictors, offset):
    level1 = base1 = level2 = base2 = total = 0.0
    log_sigma1, log_sigma2 = math.log(p[3]), math.log(p[7])
    for day in range(len(rain)):
        level1, base1, flow1 = simple_step(level1, base1, rain[day] - pet[day], p[0], p[1], p[2])
        level2, base2, flow2 = simple_step(level2, base2, rain[day] - pet[day], p[4], p[5], p[6])
        if observed[day] >= 0:
            logit = p[8] + p[9] * predictors[day, 0] + p[10] * predictors[day, 1] + p[11] * predictors[day, 2]
            one = logit + log_density(flow1, p[3], log_sigma1, offset, observed[day], transformed[day], jacobian[day])
            two = log_density(flow2, p[7], log_sigma2, offset, observed[day], transformed[day], jacobian[day])
            total += max(one, two) + math.log((1 + math.exp(-abs(one - two))) / (1 + math.exp(logit)))
    return total


class ScalarPosterior:
    """Over a model's parameters in their natural units, or in logs where the prior is log-uniform."""

    def __init__(self, model: CatchmentModel) -> None:
        forcing, self.mixture = model.forcing, len(model.experts) > 1
        observed = np.where(np.arange(len(forcing.flow)) < model.periods.fit_start, np.nan, forcing.flow)
        shifted = observed + model.offset
        predictors = np.array([model.inputs.known[term] for term in model.terms]).reshape(-1, len(observed)).T.copy()
        series = (
            forcing.precip,
            forcing.pet,
            observed,
            (shifted**EXPONENT - 1) / EXPONENT,
            (EXPONENT - 1) * np.log(shifted),
        )
        self.data = (*map(np.array, series), predictors, model.offset)
        self.kernel = two_simple_awbms if self.mixture else awbm
        self.logarithmic = np.array([unknown.prior.logarithmic for unknown in model.free])
        bounds = np.array([unknown.prior.support if unknown.prior.flat else (-12, 12) for unknown in model.free], float)
        self.low, self.high = (self.coordinates(ends) for ends in bounds.T)

    def coordinates(self, values: np.ndarray) -> np.ndarray:
        return np.log(values, out=np.array(values), where=self.logarithmic)

    def log_likelihood(self, values: np.ndarray) -> float:
        return self.kernel(values, *self.data)

    def __call__(self, point: np.ndarray) -> float:
        return _posterior(self.kernel, point, self.low, self.high, self.logarithmic, self.mixture, self.data)


def _posterior(kernel, point, low, high, logarithmic, mixture, data):
    values, log_prior = _prior(point, low, high, logarithmic, mixture)
    return log_prior + kernel(values, *data) if log_prior > -1e300 else -1e300


@compiled
def _prior(point, low, high, logarithmic, mixture):
    p = np.where(logarithmic, np.exp(point), point)
    if (point <= low).any() or (point >= high).any():
        return p, -np.inf
    if mixture:
        return p, -(p[8:] ** 2).sum() / 8
    if not p[3] < p[4] < p[5] or p[6] + p[7] >= 1:
        return p, -np.inf
    return p, -math.log((high[4] - max(low[4], point[3])) * (high[5] - max(low[5], point[4])) * (1 - p[6]))
