"""Train the restarts of one form of distribution.

Each restart leaves out one fold, which is a few unbroken stretches of the record. All are trained under a
prior that grows stronger level by level. Each is then taken from one of the levels that predict the
left-out rows best: where the data cannot tell levels apart, the ensemble spreads over them.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy
from scipy.special import ndtr

from raingate.numerics.arrays import Array
from raingate.station import pruning
from raingate.station.forms import Form
from raingate.station.model import Committee
from raingate.station.network import BIAS, Network, Rows, Shape
from raingate.station.problem import Problem

_MOST_FOLDS = 5
_STRETCHES = 4  # in each fold
_LEVELS = 8
_LEVEL_RATIO = 2.5
_HOPELESS = 0.005  # the path ends at a level with less chance than this of being as good as the best
_OVERFITTED = 0.05  # unless out-of-fold NLPD still exceeds training NLPD by this, when a stronger prior may yet help
_NOISE = 25.0  # over the number of rows: how large that gap is in a small table even when all is well
_BY_HEART = 0.4  # at this gap the spread has collapsed, which drowns any prior, so the next level starts afresh
_PAPER_STRENGTH = 10.0  # the strength at which the Laplace prior has exactly the paper's weight
_SPREAD_DECAY = 5.0  # a spread is harder to learn than a location, so its weights decay faster
# The first round has no weights to set an L1 rate from. This much for each predictor is weak, yet it stops a
# network from learning a small table by heart, from which no later prior recovers it.
_FIRST_RATE = 0.15
_MOST_FIRST_RATE = 3.0
_MOST_ROUNDS = 6  # at one level
_TOLERANCE = 3e-3  # a round's gain for each row, at which a restart moves on
_SETTLED = 15e-3  # and at which it counts as settled
_IDLE_GAIN = 0.002  # in log likelihood a row: an input that brings less in training may be cut
_WILD = 25.0  # a row's out-of-fold loss grows only slowly beyond this, so that one wild value decides nothing
_FROZEN = 1e12


def fold_count(restarts: int) -> int:
    return int(np.clip(restarts // 2, min(restarts, 3), _MOST_FOLDS))


def assign_folds(rows: int, folds: int, seed: int) -> Array:
    """Neighbouring rows resemble each other, so they are left out together. Shuffling keeps folds off one season."""
    random = np.random.default_rng([seed, 0])
    stretches = np.concatenate([random.permutation(folds) for _ in range(_STRETCHES)])
    return stretches[np.arange(rows) * len(stretches) // rows]


def level_chances(losses: Array) -> Array:
    """The chance that each level is as good as the best, from paired losses on blocks of rows, (levels, blocks)."""
    excess = losses - losses[np.argmin(losses.mean(axis=1))]
    return ndtr(-excess.mean(axis=1) / (excess.std(axis=1, ddof=1) / math.sqrt(losses.shape[1]) + 1e-12))


@dataclass
class State:
    """Everything that training changes."""

    weights: Array
    pending: Array  # restarts still to be trained in this round
    gains: Array  # in each one's latest round, a row
    losses: Array  # each one's NLPD on the rows it trains on
    history: Array  # (rounds, 2, restarts): losses, and surviving weights
    level_weights: Array  # (levels done, restarts, size)
    level_gains: Array  # (levels done, restarts)
    level_losses: Array  # (levels done, blocks of rows), out of fold
    kept_weights: Array
    kept_levels: Array  # which level each restart is taken from
    row_losses: Array  # of the kept weights, out of fold
    level_rounds: Array = field(default_factory=lambda: np.zeros(0, int))  # the history's row at which each level ended
    widening: float = 0.0  # of the log spread
    level: int = 0  # of the prior's strength
    rounds: int = 0  # at this level
    extensions: int = 0


class Restarts:
    """The networks of one form of distribution, as they train."""

    def __init__(self, problem: Problem, form: Form) -> None:
        settings = problem.settings
        count = len(problem.values)
        restarts = settings.restarts or 1
        self.form = form
        self.calibrate = settings.calibrate
        self.shape = Shape(problem.inputs.shape[1], settings.hidden_units, form.outputs)
        self.classes = self.shape.classes()
        self.single = settings.uncertainty == "none"
        self.folds = fold_count(restarts)
        folds = assign_folds(count, self.folds, settings.fold_seed)
        order = np.argsort(folds, kind="stable")
        edges = np.r_[0, np.cumsum(np.bincount(folds))].tolist()
        self.left_out = [
            (0, 0) if self.single else (edges[m % self.folds], edges[m % self.folds + 1]) for m in range(restarts)
        ]
        self.values = problem.values[order]
        target, wet, self.offsets = form.standardise(self.values)
        self.rows = Rows(problem.inputs[order], target, wet)
        self.iterations = int(np.clip(30_000 / count, 30, 100))
        first = max(min(count / 2500, 2.0), 25 * self.shape.inputs / count)
        self.strengths = first * _LEVEL_RATIO ** np.arange(_LEVELS) if self.calibrate else np.zeros(1)
        weights = self._first_weights(restarts, wet.mean(), np.random.default_rng([settings.seed, 1, form.outputs]))
        self._start = weights.copy()
        unknown = np.full(restarts, np.inf)
        self.state = State(
            weights=weights,
            pending=np.ones(restarts, np.int8),
            gains=unknown.copy(),
            losses=unknown.copy(),
            history=np.empty((0, 2, restarts)),
            level_weights=np.empty((0, *weights.shape)),
            level_gains=np.empty((0, restarts)),
            level_losses=np.empty((0, self.folds * _STRETCHES)),
            kept_weights=weights.copy(),
            kept_levels=np.zeros(restarts, np.int64),
            row_losses=np.full(count, np.nan),
        )

    def _first_weights(self, restarts: int, wet_share: float, random: np.random.Generator) -> Array:
        shape = self.shape
        form = self.form
        weights = np.zeros((restarts, self.shape.size))
        hidden, output = shape.layers(weights)
        hidden[:] = random.normal(size=hidden.shape) * np.r_[np.full(shape.inputs, shape.inputs**-0.5), 0.7]
        output[..., : shape.units] = random.normal(0, 0.05, output[..., : shape.units].shape)
        if form.likelihood.constant_spread:
            output[:, form.spreads] = 0.0
        if form.components > 1:
            output[:, form.locations, -1] = np.linspace(0.3, -0.5, form.components)
        if form.hurdle:
            output[:, -1, -1] = math.log(wet_share / (1 - wet_share))
        return weights

    def network(self) -> Network:
        return Network(self.shape, self.rows, self.form.stages, self.form.constants)

    @cached_property
    def _networks(self) -> list[Network]:
        return [self.network() for _ in self.left_out]

    @property
    def done(self) -> bool:
        return not self.state.pending.any()

    @property
    def progress(self) -> float:
        levels_done = self.state.level + self.state.rounds / self._most_rounds
        return 1.0 if self.done else min(levels_done / len(self.strengths), 0.99)

    @property
    def settled(self) -> bool:
        """Whether the kept restarts had all but stopped improving."""
        state = self.state
        if not self.assessed:
            return False
        gains = state.gains if state.extensions else state.level_gains[state.kept_levels, np.arange(len(state.gains))]
        return bool(np.median(gains) < _SETTLED)

    @property
    def kept_rounds(self) -> Array:
        """The row of the history from which each restart is kept, or -1 while that is not known."""
        state = self.state
        if not self.done or len(state.level_rounds) != len(state.level_weights):
            return np.full(len(state.weights), -1)
        return np.where(state.extensions, len(state.history) - 1, state.level_rounds[state.kept_levels])

    @property
    def assessed(self) -> bool:
        return len(self.state.level_weights) > 0

    @property
    def _most_rounds(self) -> int:
        return _MOST_ROUNDS * (1 if self.calibrate and not self.state.extensions else 5)

    def prior(self, weights: Array, strength: float) -> tuple[Array, Array]:
        """Each weight's L1 rate and decay. A strength of 0 gives the paper's prior alone."""
        rates = pruning.rates(weights, self.classes, ceiling=4 * math.sqrt(self.rows.count))
        decays = strength * (self.classes != BIAS)
        self.shape.layers(decays)[1][self.form.spreads] *= _SPREAD_DECAY
        return rates * math.sqrt(strength / _PAPER_STRENGTH) if strength else rates, decays

    def freeze(self, rates: Array) -> Array:
        """Hold at zero the weights that the likelihood has no use for."""
        if self.form.likelihood.constant_spread:
            self.shape.layers(rates)[1][self.form.spreads, :-1] = _FROZEN
        return rates

    def train(self, member: int) -> None:
        """One round for one restart. Different restarts may train at the same time."""
        state = self.state
        (start, stop) = self.left_out[member]
        weights = state.weights[member]
        rates, decays = self.prior(weights, self.strength(member))
        if fresh := np.isinf(state.losses[member]):
            rate = min(_FIRST_RATE * self.shape.inputs, _MOST_FIRST_RATE) * _LEVEL_RATIO ** (state.level / 2)
            rates = rate * (self.classes != BIAS)
        workspace = self._networks[member].workspace
        loss, gain = pruning.descend(workspace, weights, self.freeze(rates), decays, start, stop, self.iterations)
        hidden, output = self.shape.layers(weights)
        idle = ~hidden[:, :-1].any(axis=1) & ~output[:, : self.shape.units].any(axis=0)
        hidden[idle] = 0.0  # a unit with no bias either costs nothing
        count = self.rows.count - (stop - start)
        state.losses[member] = (loss + self.offsets.sum() - self.offsets[start:stop].sum()) / count
        state.gains[member] = np.inf if fresh else gain / count
        state.pending[member] = 0

    def strength(self, member: int) -> float:
        """Of the prior on one restart."""
        state = self.state
        return float(self.strengths[state.kept_levels[member] if state.extensions or self.done else state.level])

    def close_round(self) -> None:
        """Once no restart is pending: start another round, or move to the next level, or finish."""
        state = self.state
        surviving = ((state.weights != 0) & (self.classes != BIAS)).sum(axis=1)
        state.history = np.concatenate([state.history, [[state.losses, surviving]]])
        state.rounds += 1
        first_level = state.level == 0
        tolerance = _TOLERANCE * 0.1 ** min(state.extensions + (not self.calibrate), 4)
        if self.calibrate and not state.extensions:
            gap = self._unseen_losses(state.weights, 0.0).mean() - state.losses.mean()
            tolerance = np.clip(gap / 10, tolerance, _SETTLED)  # an overfitted level is not worth polishing
        state.pending[:] = (state.gains > tolerance) & (state.rounds < self._most_rounds)
        if state.pending.any():
            return
        if state.extensions:
            state.kept_weights = state.weights.copy()
        else:
            self._close_level()
        if self.done and self.calibrate:
            state.kept_weights = self._without_idle_inputs(state.kept_weights)
        if first_level or self.done:
            state.widening, state.row_losses = self._assess(state.kept_weights)

    def _close_level(self) -> None:
        state = self.state
        row_losses = self._assess(state.weights)[1]
        blocks = np.array_split(row_losses, state.level_losses.shape[1])
        state.level_weights = np.concatenate([state.level_weights, [state.weights]])
        state.level_rounds = np.append(state.level_rounds, len(state.history) - 1)
        state.level_gains = np.vstack([state.level_gains, state.gains])
        state.level_losses = np.vstack([state.level_losses, [block.mean() for block in blocks]])
        chances = level_chances(state.level_losses)
        restarts = np.arange(len(state.weights))
        state.kept_levels = np.searchsorted(np.cumsum(chances) / chances.sum(), (restarts + 0.5) / len(restarts))
        state.kept_weights = state.level_weights[state.kept_levels, restarts]
        totals = state.level_losses.mean(axis=1)
        worsening = state.level >= 2 and totals[-1] > totals[-2] > totals[-3] and chances[-1] < _HOPELESS
        gap = totals[-1] - state.losses.mean()
        hopeless = worsening and gap < _OVERFITTED + _NOISE / self.rows.count
        if state.level + 1 < len(self.strengths) and not hopeless:
            state.level += 1
            state.rounds = 0
            state.pending[:] = 1
            if gap > _BY_HEART:
                state.weights = self._start.copy()
                state.losses[:] = np.inf

    def extend(self) -> None:
        """Train the kept networks on, to a tighter tolerance."""
        state = self.state
        state.weights = state.kept_weights.copy()
        state.pending[:] = 1
        state.rounds = 0
        state.extensions += 1

    def _unseen_losses(self, weights: Array, widening: float) -> Array:
        """Each row's loss under the pool of the restarts that left it out."""
        wider = weights.copy()
        losses = []
        self.shape.layers(wider)[1][:, self.form.spreads, -1] += widening
        for fold in range(self.folds):
            unseen = np.array([self._networks[0].table(w, self.left_out[fold])[-1] for w in wider[fold :: self.folds]])
            least = unseen.min(axis=0)
            losses.append(least - np.log(np.exp(least - unseen).mean(axis=0)))
        return self.tamed(np.concatenate(losses) + self.offsets)

    def tamed(self, losses: Array) -> Array:
        """Each row's NLPD, but growing only slowly once it is wild."""
        excess = (losses - self.offsets - _WILD).clip(min=0)
        return np.minimum(losses, self.offsets + _WILD) + np.log1p(excess)

    def _assess(self, weights: Array) -> tuple[float, Array]:
        """The widening that suits the out-of-fold rows best, and their losses with it."""
        if self.single:
            return 0.0, np.full(self.rows.count, np.nan)
        widening = 0.0
        if self.calibrate:
            bounded = {"bounds": (-0.5, 1.5), "options": {"xatol": 0.01}}
            widening = float(
                scipy.optimize.minimize_scalar(lambda w: self._unseen_losses(weights, w).mean(), **bounded).x
            )
        return widening, self._unseen_losses(weights, widening)

    def _without_idle_inputs(self, weights: Array) -> Array:
        """Cut each input that explains next to nothing, and that the out-of-fold rows do better without.

        The prior alone leaves such an input a few tiny weights.
        """

        def training_loss(weights: Array) -> float:
            return float(
                np.mean([self._networks[0].loss(w, rows)[0] for w, rows in zip(weights, self.left_out, strict=True)])
            )

        widening, losses = self._assess(weights)
        best = losses.mean()
        fitted = training_loss(weights)
        for column in range(self.shape.inputs):
            trial = weights.copy()
            hidden, output = self.shape.layers(trial)
            hidden[:, :, column] = output[:, :, self.shape.units + column] = 0.0
            loss = self._unseen_losses(trial, widening).mean()
            if loss < best and (trial_fitted := training_loss(trial)) < fitted + _IDLE_GAIN * self.rows.count:
                weights = trial
                best = loss
                fitted = trial_fitted
        return weights

    def ranking(self, weights: Array) -> Array:
        """The restarts in order of their penalised loss over every fitting row, lowest first."""
        losses = [self._networks[0].loss(w)[0] + pruning.penalty(w, self.classes) for w in weights]
        return np.argsort(losses, kind="stable")

    def committee(self, latest: bool = False) -> Committee:
        """The networks kept so far, or else as they are now."""
        state = self.state
        weights = state.kept_weights if self.assessed and not latest else state.weights
        return Committee(
            form=self.form,
            shape=self.shape,
            weights=weights[self.ranking(weights)[:1]] if self.single and not latest else weights.copy(),
            strength=float(np.median(self.strengths[state.kept_levels])),
            widening=state.widening,
            out_of_fold=float(state.row_losses.mean()),
        )
