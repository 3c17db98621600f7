"""Hamiltonian Monte Carlo over the weights that survived pruning in one network.

The Laplace approximation supplies the metric: the chains move in coordinates where it is a standard normal.
The prior's rates stay at their values at the optimum.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map
from raingate.sampling.convergence import Mixing
from raingate.station import pruning
from raingate.station.model import Committee
from raingate.station.network import BIAS
from raingate.station.restarts import Restarts

CHAINS = 4
TUNING_DRAWS = 100
DRAWS = 300
MEMBERS = 16
TRACES = ("log_likelihood", "mean_low", "mean_middle", "mean_high")  # predicted means of three fitting rows
MOST_RHAT = 1.05
LEAST_ESS = 100
_MOST_DRAWS = 4 * DRAWS  # chains that disagree run on, up to this
_LEAPS = 24
_ACCEPTANCE = 0.8
_BIAS_DECAY = 0.04  # a broad normal prior, without which a saturated unit's bias drifts for ever
_NUDGE = 1e-3


def mixing(traces: Array) -> tuple[float, float]:
    """The worst R-hat and bulk effective size. Weights can swap roles, so the traces are of what they predict."""
    found = Mixing.of(traces)
    return float(found.rhat.max()), float(found.ess_bulk.min())


@dataclass
class Walk:
    """Everything that sampling changes."""

    positions: Array  # (chains, free weights)
    log_steps: Array  # (chains,)
    traces: Array  # (chains, iterations, `TRACES`)
    draws: Array  # (chains, iterations, free weights)
    length: int = TUNING_DRAWS + DRAWS  # the iterations that are due


class WeightChains:
    """The chains of one form of distribution."""

    def __init__(self, restarts: Restarts, seed: int) -> None:
        self.restarts = restarts
        self.seed = seed
        self.start = restarts.committee()
        centre = self.start.weights[restarts.ranking(self.start.weights)[0]].copy()
        self.networks = [restarts.network() for _ in range(CHAINS)]
        rates, decays = restarts.prior(centre, self.start.strength)
        decays[restarts.classes == BIAS] = _BIAS_DECAY
        pruning.descend(self.networks[0].workspace, centre, restarts.freeze(rates), decays, 0, 0, 200)
        self.free = np.flatnonzero(centre)
        self.centre = centre
        self.rates = rates[self.free]
        self.decays = decays[self.free]
        self.root = self._covariance_root()
        means = self._means(self.networks[0].table(centre)[:-1])
        self.probes = np.argsort(means, kind="stable")[(np.array([0.1, 0.5, 0.9]) * len(means)).astype(int)].tolist()
        self.state = Walk(
            positions=np.zeros((CHAINS, len(self.free))),
            log_steps=np.full(CHAINS, math.log(0.05)),
            traces=np.empty((CHAINS, 0, len(TRACES))),
            draws=np.empty((CHAINS, 0, len(self.free)), np.float32),
        )

    def _covariance_root(self) -> Array:
        hessian = np.empty((len(self.free), len(self.free)))
        for row, weight in zip(hessian, self.free, strict=True):
            nudge = _NUDGE * (np.arange(len(self.centre)) == weight)
            up, down = (self.networks[0].loss(self.centre + sign * nudge)[1] for sign in (1, -1))
            row[:] = (up - down)[self.free] / (2 * _NUDGE)
        curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
        precision = (axes * np.abs(curvatures)) @ axes.T + np.diag(self.decays + self.rates**2 / 2 + 1.0)
        return np.linalg.inv(np.linalg.cholesky(precision)).T

    @property
    def progress(self) -> float:
        return float(self.state.traces.shape[1] / self.state.length)

    def extend(self) -> None:
        self.state.length = 2 * self.state.length - TUNING_DRAWS

    def advance(self, count: int) -> None:
        state = self.state
        done = state.traces.shape[1]
        iterations = range(done, min(done + count, state.length))
        moves = parallel_map(lambda chain: [self._move(chain, i) for i in iterations], range(CHAINS))
        likelihoods, outputs, draws = (
            np.array([[move[part] for move in chain] for chain in moves]) for part in range(3)
        )
        means = self._means(outputs.reshape(-1, outputs.shape[-1]).T)
        traces = np.dstack([likelihoods, means.reshape(outputs.shape[:-1])])
        state.traces = np.concatenate([state.traces, traces], axis=1)
        state.draws = np.concatenate([state.draws, draws], axis=1, dtype=np.float32)
        if self.progress == 1 and state.length < TUNING_DRAWS + _MOST_DRAWS:
            rhat, ess = mixing(state.traces[:, TUNING_DRAWS:])
            if rhat > MOST_RHAT or ess < LEAST_ESS:
                self.extend()

    def _means(self, outputs: Array) -> Array:
        return self.restarts.form.distribution(self.restarts.form.bounded(outputs)).mean()

    def _weights(self, position: Array) -> Array:
        weights = self.centre.copy()
        weights[self.free] += self.root @ position
        return weights

    def _energy(self, chain: int, position: Array) -> tuple[float, Array, float]:
        """The negative log posterior, its gradient, and the loss."""
        weights = self._weights(position)
        (loss, gradient) = self.networks[chain].loss(weights)
        free = weights[self.free]
        push = self.rates * np.sign(free)
        energy = loss + free @ (push + self.decays * free / 2)
        return energy, (gradient[self.free] + push + self.decays * free) @ self.root, loss

    def _move(self, chain: int, iteration: int) -> tuple[float, Array, Array]:
        """One trajectory. Returns the log likelihood, the outputs on the probed rows, and the free weights."""
        state = self.state
        random = np.random.default_rng([self.seed, 2, chain, iteration])
        position = state.positions[chain]
        momentum = random.standard_normal(len(self.free))
        step = math.exp(state.log_steps[chain]) * random.uniform(0.3, 1.3)
        energy, gradient, loss = self._energy(chain, position)
        before = energy + momentum @ momentum / 2
        for _ in range(_LEAPS):
            momentum = momentum - step / 2 * gradient
            position = position + step * momentum
            energy, gradient, new_loss = self._energy(chain, position)
            momentum = momentum - step / 2 * gradient
            if not energy < before + 1000:
                break
        rise = float(energy + momentum @ momentum / 2 - before)
        acceptance = math.exp(-max(rise, 0.0)) if math.isfinite(rise) else 0.0
        if random.random() < acceptance:
            state.positions[chain] = position
            loss = new_loss
        if iteration < TUNING_DRAWS:
            state.log_steps[chain] += (acceptance - _ACCEPTANCE) * 3 / (iteration + 4) ** 0.7
        weights = self._weights(state.positions[chain])
        outputs = [self.networks[chain].table(weights, (row, row + 1))[:-1, 0] for row in self.probes]
        return -loss - self.restarts.offsets.sum(), np.array(outputs), weights[self.free]

    def committee(self) -> Committee:
        """Draws spread evenly over the chains, or the ensemble while there are too few."""
        draws = self.state.draws[:, TUNING_DRAWS:]
        if draws.shape[1] < MEMBERS:
            return self.start
        picks = np.linspace(0, draws.shape[1] - 1, MEMBERS // CHAINS + 1)[1:].astype(int)
        weights = np.zeros((MEMBERS, len(self.centre)))
        weights[:, self.free] = draws[:, picks].reshape(MEMBERS, -1)
        return replace(self.start, weights=weights)
