"""Effective draws per second of a whole fit, beside emcee and SPOTPY's DREAM on the same posterior.

Raingate is timed from the record to the finished run, warm-up included. The peers get the scalar numba posterior.
emcee starts at the mode for free, with differential-evolution moves, and drops its first quarter.
DREAM starts from the prior, as it must, and drops its first half. ESS is ArviZ's bulk ESS, the least of any parameter.
"""

import contextlib
import io
import time

import emcee
import numpy as np
import psutil
import spotpy
from arviz_stats.base import array_stats
from catchment_records import PLAIN, RIVERS, eleven_years
from measure import print_table
from scalar_posterior import ScalarPosterior
from scipy.optimize import minimize

import raingate

WALKERS, STEPS, DREAM_RUNS = 32, 2000, 10_000


def least_ess(draws: np.ndarray) -> float:
    return float(array_stats.ess(np.moveaxis(draws, 2, 0), method="bulk").min())


def emcee_rate(posterior: ScalarPosterior, draws: np.ndarray) -> float:
    points = np.array([posterior.coordinates(row) for row in draws[:, -20:].reshape(-1, draws.shape[2])])
    mode = minimize(lambda point: -posterior(point), max(points, key=posterior), method="Nelder-Mead").x
    start = mode + 0.1 * (points[np.random.default_rng(0).choice(len(points), WALKERS, replace=False)] - mode)
    moves = [(emcee.moves.DEMove(), 0.8), (emcee.moves.DESnookerMove(), 0.2)]
    sampler, began = emcee.EnsembleSampler(WALKERS, len(mode), posterior, moves=moves), time.perf_counter()
    sampler.run_mcmc(start, STEPS, skip_initial_state_check=True)
    seconds = time.perf_counter() - began
    return least_ess(sampler.get_chain(discard=STEPS // 4).transpose(1, 0, 2)) / seconds


def dream_rate(posterior: ScalarPosterior) -> float:
    class Setup:
        def __init__(self) -> None:
            ends = enumerate(zip(posterior.low, posterior.high, strict=True))
            self.table = [spotpy.parameter.Uniform(f"p{i}", a, b, minbound=a, maxbound=b) for i, (a, b) in ends]

        def parameters(self) -> np.ndarray:
            return spotpy.parameter.generate(self.table)

        def simulation(self, point: object) -> list[float]:
            return [posterior(np.array(list(point)))]

        def evaluation(self) -> list[float]:
            return [0.0]

        def objectivefunction(self, simulation: list[float], evaluation: list[float]) -> float:
            return simulation[0]

    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        sampler, began = (
            spotpy.algorithms.dream(Setup(), dbformat="ram", save_sim=False, random_state=0),
            time.perf_counter(),
        )
        sampler.sample(DREAM_RUNS, nChains=7, acceptance_test_option=2, convergence_limit=0, runs_after_convergence=1)
        seconds = time.perf_counter() - began
    length = min(sampler.nChainruns)  # its database also holds rejected proposals, so read the chains themselves
    return least_ess(np.array([chain[length // 2 : length] for chain in sampler.bestpar])) / seconds


def race(river: str, experts: str) -> list[object]:
    record, process = eleven_years(river), psutil.Process()
    raingate.fit(record, experts=experts, budget=1000, **PLAIN)  # compiles
    cpu, run = time.process_time(), raingate.fit(record, experts=experts, **PLAIN)
    cores, megabytes = (time.process_time() - cpu) / run.seconds, process.memory_info().rss / 1e6
    ours, posterior = run.mixing.ess_bulk.min() / run.seconds, ScalarPosterior(run.model)
    rates = emcee_rate(posterior, run.draws), dream_rate(posterior)
    return [
        experts,
        river,
        run.converged,
        run.seconds,
        cores,
        megabytes,
        ours,
        *rates,
        *(ours / rate for rate in rates),
    ]


def seeds(river: str) -> list[object]:
    runs = [
        raingate.fit(eleven_years(river), experts="simple-awbm,simple-awbm", seed=seed, **PLAIN) for seed in range(4)
    ]
    levels, evidence = np.transpose([(run.log_likelihood.mean(), run.evidence.log_evidence) for run in runs])
    return [
        river,
        sum(run.converged for run in runs),
        np.ptp(levels),
        np.ptp(evidence),
        max(run.seconds for run in runs),
    ]


if __name__ == "__main__":
    HEADERS = [
        "experts",
        "river",
        "converged",
        "seconds",
        "cores",
        "MB",
        "ESS/s",
        "emcee",
        "DREAM",
        "× emcee",
        "× DREAM",
    ]
    rows = (race(river, experts) for experts in ("awbm", "simple-awbm,simple-awbm") for river in RIVERS)
    print_table("Whole fits", HEADERS, rows)
    HEADERS = ["river", "converged, of 4", "range of mean log likelihood", "range of log evidence", "most seconds"]
    print_table("Four seeds of two simplified AWBMs", HEADERS, map(seeds, RIVERS))
