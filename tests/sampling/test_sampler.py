"""One harness checks every sampler against targets whose moments and evidence are known."""

from dataclasses import dataclass

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from raingate.numerics.threads import limit_threads
from raingate.sampling import chains, moves
from raingate.sampling.convergence import Mixing, autocorrelation
from raingate.sampling.proposal import Proposal
from raingate.sampling.sampler import Sampler
from raingate.sampling.target import Symmetries, Target, log_prior

WIDTH, LOG_EVIDENCE = 6.0, -12.5
COVARIANCE = 0.04 * 0.95 ** abs(np.subtract.outer(np.arange(5), np.arange(5)))


@dataclass
class Known:
    dimension: int
    log_density: object  # normalised
    checks: object  # draws -> functions of them whose means are zero

    def target(self, symmetries=None):
        def log_likelihood(points):
            return self.log_density(WIDTH * points) + self.dimension * np.log(WIDTH) - log_prior(points) + LOG_EVIDENCE

        return Target(
            self.dimension, log_likelihood, symmetries or Symmetries.none(self.dimension), lambda x: WIDTH * x
        )


def straightened(x):
    return x[..., 0], (x[..., 1] - x[..., 0] ** 2 + 1) / 0.2


def two_modes(share):
    def log_density(x):
        left, right = (stats.norm.logpdf(x, centre, 0.3).sum(axis=1) for centre in (-3, 3))
        return np.logaddexp(np.log(share) + left, np.log(1 - share) + right)

    return Known(3, log_density, lambda x: [(x[..., 0] < 0) - share, (abs(x[..., 1]) - 3) ** 2 - 0.09])


TARGETS = {
    "correlated": Known(
        5,
        stats.multivariate_normal(np.ones(5), COVARIANCE).logpdf,
        lambda x: [x[..., 0] - 1, *((x[..., 0] - 1) * (x[..., j] - 1) - COVARIANCE[0, j] for j in range(5))],
    ),
    "banana": Known(
        2,
        lambda x: sum(map(stats.norm.logpdf, straightened(x))) - np.log(0.2),
        lambda x: [z**power - (power - 1) for z in straightened(x) for power in (1, 2)],
    ),
    "two modes": two_modes(0.25),
}


def finished(target, method="adaptive", seed=1, budget=400_000):
    sampler = Sampler(target, seed, budget, method)
    while sampler.step():
        pass
    return sampler


def worst_error(known, sampler):
    """In Monte Carlo standard errors."""
    return max(
        abs(check.mean()) / array_stats.mcse(check * 1.0, method="mean") for check in known.checks(sampler.draws())
    )


@pytest.mark.parametrize("name", TARGETS)
def test_the_adaptive_sampler_recovers_moments_and_evidence(name):
    sampler = finished(TARGETS[name].target())
    assert sampler.converged
    assert worst_error(TARGETS[name], sampler) < 4
    evidence = sampler.evidence()
    assert abs(evidence.log_evidence - LOG_EVIDENCE) < 4 * evidence.standard_error + 0.01 < 0.15
    assert evidence.by_importance == pytest.approx(LOG_EVIDENCE, abs=0.1)
    assert evidence.by_tempering == pytest.approx(LOG_EVIDENCE, abs=1.0)


@pytest.mark.parametrize("method", ["haario", "block", "one-at-a-time"])
def test_the_random_walks_recover_moments(method):
    assert worst_error(TARGETS["correlated"], finished(TARGETS["correlated"].target(), method, budget=150_000)) < 4


def test_local_steps_alone_recover_moments(monkeypatch):
    monkeypatch.setattr(chains, "_jump", lambda *_: 0.0)
    assert worst_error(TARGETS["banana"], finished(TARGETS["banana"].target())) < 4


@pytest.mark.parametrize("name", TARGETS)
def test_a_sampler_that_forgets_the_proposal_density_fails_the_harness(name, monkeypatch):
    monkeypatch.setattr(Proposal, "log_density", lambda self, points: np.zeros(len(points)))
    assert worst_error(TARGETS[name], finished(TARGETS[name].target(), budget=100_000)) > 8


def test_a_lopsided_random_walk_fails_the_harness(monkeypatch):
    monkeypatch.setitem(moves.MOVES, "haario", lambda points, *rest: (moves.haario(points, *rest)[0] + 0.01, 0.0))
    assert worst_error(TARGETS["correlated"], finished(TARGETS["correlated"].target(), "haario", budget=100_000)) > 8


def test_adaptation_pays():
    def efficiency(method):
        sampler = finished(TARGETS["correlated"].target(), method, budget=90_000)
        return sampler.mixing().ess_bulk.min() / sampler.chains.evaluations

    assert efficiency("adaptive") > efficiency("haario") > 3 * efficiency("block")


def test_mirror_modes_get_one_labelling_and_both_count_in_the_evidence():
    mirror = Symmetries(np.tile(np.arange(3), (2, 1)), np.array([[1.0] * 3, [-1.0] * 3]), leading=(0,))
    for seed in range(3):
        sampler = finished(two_modes(0.5).target(mirror), seed=seed)
        assert (sampler.draws() > 0).all()
        assert sampler.evidence().log_evidence == pytest.approx(LOG_EVIDENCE, abs=0.1)


def test_a_small_budget_ends_unconverged_and_more_time_mends_it():
    sampler = finished(TARGETS["correlated"].target(), "haario", budget=1000)
    assert not sampler.converged
    for _ in range(4):
        sampler.extend()
        while sampler.step():
            pass
    assert sampler.converged


def test_chains_above_every_population_are_not_converged():
    sampler = finished(TARGETS["correlated"].target())
    for population in sampler.populations[1:]:
        population.log_likelihood[:] -= 20
    assert sampler.mixing().good
    assert not sampler.converged


def test_threads_and_checkpoints_change_nothing():
    target = TARGETS["banana"].target()
    with limit_threads(1):
        unbroken = finished(target)
    with limit_threads(3):
        sampler = Sampler(target, 1, 400_000)
        while sampler.step():
            state, sampler = sampler.checkpoint(), Sampler(target, 1, 400_000)
            sampler.restore(state)
    np.testing.assert_array_equal(sampler.draws(), unbroken.draws())


@pytest.mark.parametrize(("length", "memory"), [(9, 0.0), (40, 0.99), (501, -0.5), (501, 0.5), (1000, 0.97)])
def test_rhat_and_effective_sizes_are_those_of_arviz(length, memory):
    from catchment_tools import autoregressive

    plain = np.array([autoregressive(length, memory, np.random.default_rng(seed)) for seed in range(5)])
    apart = np.arange(5)[:, None]
    kinds = [plain, np.exp(3 * plain), plain.round(), plain + apart, plain * (1 + apart)]
    found = Mixing.of(np.dstack(kinds))
    np.testing.assert_allclose(found.rhat, [array_stats.rhat(draws) for draws in kinds])
    np.testing.assert_allclose(found.ess_bulk, [array_stats.ess(draws, method="bulk") for draws in kinds])
    tails = [array_stats.ess(draws, method="tail", prob=(0.05, 0.95)) for draws in kinds]
    np.testing.assert_allclose(found.ess_tail, tails)


def test_a_proposal_has_the_density_that_its_parts_say():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((3000, 20))
    points[:, 10:] = 0.1 * points[:, 10:] + 0.2 * points[:, :10] ** 2
    proposal, trials = Proposal.fit([(points, 3000)], rng), 1.5 * points[:50]
    bend, mixture = proposal.straightening, proposal.mixture
    turned, (first, second) = (trials - bend.centre) @ bend.axes, np.tril_indices(16)
    straight = turned - (turned.clip(-3.5, 3.5)[:, first] * turned.clip(-3.5, 3.5)[:, second]) @ bend.bends
    assert abs(straight - turned).max() > 1
    np.testing.assert_allclose(bend.back(straight), trials, atol=1e-9)
    parts = zip(mixture.weights, mixture.means, mixture.roots, strict=True)
    density = sum(weight * stats.multivariate_t(mean, root @ root.T, 7).pdf(straight) for weight, mean, root in parts)
    np.testing.assert_allclose(proposal.log_density(trials), np.log(density * abs(np.linalg.det(bend.axes))))


def test_autocorrelation_of_an_autoregression():
    from catchment_tools import autoregressive

    draws = np.array([autoregressive(20_000, 0.7, np.random.default_rng(seed)) for seed in range(4)])[:, :, None]
    np.testing.assert_allclose(autocorrelation(draws, 5)[:, 0], 0.7 ** np.arange(6), atol=0.02)
