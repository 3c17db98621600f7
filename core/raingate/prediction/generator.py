"""A prediction as a conditional weather or flow generator.

A series keeps one member throughout. Its persistent normal scores are read through that member's quantile
function, which is tabulated for each row from the top of any mass at zero out to a score of 6.5.
"""

import math
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy import float32 as f32

from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.quantile_curve import REACH, QuantileCurve
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.numerics.threads import parallel_map
from raingate.prediction.normals import SCORE, WIDTH, fill_scores, new_workspace, next_scores, streams
from raingate.prediction.persistence import Persistence
from raingate.prediction.timeline import Timeline

_STEPS = 64  # intervals in a row's table, after which come its first score and its steps per unit of score
_GRID = np.linspace(0, 1, _STEPS + 1)
_TOLERANCE = 0.02  # before a curve's last split. In the tails, what is left is under 0.001 in score.
_KEPT_BYTES = 200e6  # larger tables are rebuilt when needed
_BLOCK_VALUES = 4_000_000
_DIRECT_ROWS = 512
_GOLDEN = (5**0.5 - 1) / 2

_keeping = threading.Lock()
_keepers: "WeakKeyDictionary[SeriesGenerator, int]" = WeakKeyDictionary()  # and the bytes that each keeps

# Takes the numbers of some series, and their values shaped (T, at least that many).
# The values are overwritten once it returns.
Consumer = Callable[[Array, Array], None]


class Pool(Protocol):
    """What a generator needs of a prediction."""

    @property
    def index(self) -> pd.Index: ...

    @property
    def members(self) -> tuple[Distribution, ...]: ...

    @property
    def distribution(self) -> Mixture: ...

    @property
    def persistence(self) -> Persistence | None: ...

    def __len__(self) -> int: ...


def tabulate(member: Distribution) -> Array:
    """Each row's quantiles at evenly spaced scores, laid out for `_generate`."""

    def scores_from(lowest: Array) -> Array:
        start = np.nan_to_num(lowest).clip(-REACH, REACH - 0.1)[:, None]
        return start + (REACH - start) * _GRID.astype(start.dtype)

    def traced(_: slice, curve: QuantileCurve) -> Array:
        scores = scores_from(curve.lowest_scores)
        return _pack(curve.values(scores).astype(f32), scores[:, 0].astype(f32))

    def direct(block: Transformed) -> Array:
        lowest = block.score(np.asarray(0.0 if block.mass_at_zero else -np.inf))
        scores = scores_from(lowest.astype(f32))
        values = np.ascontiguousarray(block.single().value(scores.T).T)
        values[scores[:, 0] == lowest.astype(f32), 0] = 0.0  # whatever the rounding
        return _pack(values, scores[:, 0].copy())

    if isinstance(member, Transformed) and math.isinf(member.dof):  # its quantiles cost less than tracing them
        firsts = range(0, len(member.location), _DIRECT_ROWS)
        return np.concatenate([direct(member.take(slice(first, first + _DIRECT_ROWS))) for first in firsts])
    return Mixture((member,), np.ones(1)).along_curves(traced, -REACH, REACH, _TOLERANCE)


@kernel
def _pack(values: Array, start: Array) -> Array:
    """Chords lie above a convex curve, by a twelfth of its second difference on average. That much is taken off."""
    table = np.empty((len(values), _STEPS + 3), f32)
    for t in range(len(values)):
        row = values[t]
        table[t, 0], table[t, _STEPS] = row[0], row[_STEPS]
        for k in range(1, _STEPS):
            below = row[k] - row[k - 1]
            above = row[k + 1] - row[k]
            table[t, k] = row[k] - min(max((above - below) / 12, -above / 3), below / 3)
        table[t, _STEPS + 1] = start[t]
        table[t, _STEPS + 2] = _STEPS / (REACH - start[t])
    return table


@kernel
def _generate(state: Array, recursion: Array, table: Array, values: Array) -> None:
    work = new_workspace()
    width = values.shape[1]
    cells, ends = np.empty(width, np.uint32), np.empty(2 * width, f32)
    chords = np.empty(2 * _STEPS, f32)
    chord = ends.view(np.uint64)  # a chord's foot and rise move as one word
    words = chords.view(np.uint64)
    for t in range(len(table)):
        next_scores(state, work, recursion, t, width)
        for k in range(_STEPS):
            chords[2 * k] = table[t, k]
            chords[2 * k + 1] = table[t, k + 1] - table[t, k]
        start, density = table[t, _STEPS + 1], table[t, _STEPS + 2]
        for i in range(width):
            place = max((work[SCORE + i] - start) * density, f32(0))
            cell = np.int32(min(place, f32(_STEPS - 1)))  # past the table, its last slope carries on
            work[SCORE + i] = place - f32(cell)
            cells[i] = cell
        for i in range(width):
            chord[i] = words[cells[i]]
        for i in range(width):
            values[t, i] = ends[2 * i] + work[SCORE + i] * ends[2 * i + 1]


class SeriesGenerator:
    """Series number i depends only on the seed, the stream and i. Tables are built on first use and kept if small."""

    def __init__(self, prediction: Pool) -> None:
        self.prediction = prediction
        self._stream = prediction.persistence.stream if prediction.persistence else 0
        self._tables: dict[int, Array] = {}

    @property
    def keeps_tables(self) -> bool:
        return len(self.prediction.members) * len(self.prediction) * 4 * (_STEPS + 3) <= _KEPT_BYTES

    @property
    def untabulated_rows(self) -> int:
        return (len(self.prediction.members) - len(self._tables)) * len(self.prediction)

    def members_of(self, series: Array, seed: int) -> Array:
        """Every run of consecutive series holds the members in nearly their exact proportions."""
        places = (np.random.default_rng([seed, self._stream]).random() + series * _GOLDEN) % 1
        return np.searchsorted(np.cumsum(self.prediction.distribution.weights)[:-1], places, side="right")

    def scores(self, series: Array, seed: int, purpose: int, persistent: bool = True) -> Array:
        """The normal scores alone, shaped (T, len(series)), for at most `WIDTH` series."""
        scores = np.empty((len(self.prediction), len(series)), f32)
        fill_scores(streams(seed, purpose, series, self._stream), self._recursions[persistent], scores)
        return scores

    def run(self, series: range, seed: int, consume: Consumer, persistent: bool = True) -> None:
        """Generate the numbered series in blocks, which reach ``consume`` from several threads in any order."""
        numbers = np.arange(series.start, series.stop, dtype=np.int32)
        members = self.members_of(numbers, seed)
        recursion = self._recursions[persistent]
        width = int(np.clip(_BLOCK_VALUES // len(self.prediction) // 32 * 32, 32, WIDTH))
        reused = threading.local()

        def run_member(member: int) -> None:
            own = numbers[members == member]
            table = self._table(member)

            def run_block(block: Array) -> None:
                if not hasattr(reused, "space"):  # fresh memory would cost more than filling it does
                    reused.space = np.empty(len(table) * width, f32)
                values = reused.space[: len(table) * math.ceil(len(block) / 32) * 32].reshape(len(table), -1)
                _generate(streams(seed, 0, block, self._stream), recursion, table, values)
                consume(block, values)

            parallel_map(run_block, (own[first : first + width] for first in range(0, len(own), width)))

        parallel_map(run_member, np.flatnonzero(np.bincount(members)).tolist())

    def draws(self, count: int, seed: int) -> Array:
        """The first ``count`` series, shaped (count, T)."""
        draws = np.empty((count, len(self.prediction)))

        def keep(series: Array, values: Array) -> None:
            draws[series] = values[:, : len(series)].T

        self.run(range(count), seed, keep)
        return draws

    @cached_property
    def _recursions(self) -> dict[bool, Array]:
        days = Timeline.of(self.prediction.index).days
        independent = Persistence.known()
        choices = {True: self.prediction.persistence or independent, False: independent}
        return {choice: persistence.recursion(days).astype(f32) for choice, persistence in choices.items()}

    def _table(self, member: int) -> Array:
        if (table := self._tables.get(member)) is None:
            table = tabulate(self.prediction.members[member])
            if self.keeps_tables:
                self._keep(member, table)
        return table

    def _keep(self, member: int, table: Array) -> None:
        """A server has a generator for each visitor, so the least recently built give way."""
        with _keeping:
            self._tables[member] = table
            _keepers.pop(self, None)
            _keepers[self] = sum(kept.nbytes for kept in self._tables.values())
            while sum(_keepers.values()) > 2 * _KEPT_BYTES:
                _keepers.pop(oldest := next(iter(_keepers)))
                oldest._tables.clear()
