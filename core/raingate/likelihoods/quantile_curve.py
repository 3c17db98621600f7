"""Quantile functions that have no closed form, traced through exact points of the CDF.

Each row keeps nodes (score, value). Between them runs Gregory and Delbourgo's rational quadratic, which always
rises. An interval is split until the curve predicts the score of its midpoint, so hard rows get more nodes.
"""

import math
from dataclasses import dataclass

import numpy as np

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline, kernel

REACH = 6.5  # curves span these normal scores; one day in 10^10 lies beyond
_MAX_NODES = 96
_MAX_ROUNDS = 40
_SCORE, _VALUE, _SLOPE, _DOUBT = range(4)  # the last is the error in the interval that starts at a node


@dataclass(frozen=True, eq=False)
class QuantileCurve:
    nodes: Array  # (T, _MAX_NODES, 4)
    counts: Array  # (T,); zero for a row with no prediction

    @property
    def lowest_scores(self) -> Array:
        """Below these a row's value is constant: the top of the mass at zero, or the end of the curve."""
        return self.nodes[:, 0, _SCORE]

    def knots(self) -> Array:
        """The nodes' scores, (T, N). A row with fewer than N ends in infinities."""
        most = self.counts.max(initial=1)
        return np.where(np.arange(most) < self.counts[:, None], self.nodes[:, :most, _SCORE], np.inf)

    def values(self, scores: Array) -> Array:
        """The quantiles at ``scores``, shaped (T, N)."""
        return _values(self.nodes, self.counts, np.ascontiguousarray(scores, np.float64))


def trace(distribution: Distribution, landmarks: Array, low: float, high: float, tolerance: float) -> QuantileCurve:
    """Start from ``landmarks`` (N, T), which rise and span each row, and refine between the scores low and high.

    ``tolerance`` is the error in score before the last split. The error left is several times smaller.
    """
    size = landmarks.shape[1]
    nodes = np.empty((size, _MAX_NODES, 4))
    counts = np.zeros(size, np.int64)
    nodes[:, 0] = np.nan
    _start(nodes, counts, landmarks, np.clip(distribution.score(landmarks), -9.0, 9.0), 2 * tolerance)
    open_rows = np.arange(size)
    for _ in range(_MAX_ROUNDS):
        rows, places, values = _midpoints(nodes, counts, open_rows, low, high, tolerance)
        if not len(rows):
            break
        _insert(nodes, counts, rows, places, values, distribution.take(rows).score(values))
        open_rows = rows[np.diff(rows, prepend=-1) > 0]
    return QuantileCurve(nodes, counts)


@inline
def _secant(row: Array, node: int) -> float:
    return (row[node + 1, _VALUE] - row[node, _VALUE]) / (row[node + 1, _SCORE] - row[node, _SCORE])


@kernel
def _set_slopes(row: Array, count: int) -> None:
    """Close to the weighted geometric mean of the secants on either side, which suits a skewed tail."""
    if count < 2:
        return
    first = after = _secant(row, 0)
    for node in range(1, count - 1):
        before = after
        after = _secant(row, node)
        share = (row[node + 1, _SCORE] - row[node, _SCORE]) / (row[node + 1, _SCORE] - row[node - 1, _SCORE])
        arithmetic = share * before + (1 - share) * after
        harmonic = before * after / (share * after + (1 - share) * before)
        row[node, _SLOPE] = math.sqrt(arithmetic * harmonic)
    row[0, _SLOPE] = first * first / row[1, _SLOPE] if count > 2 else first
    row[count - 1, _SLOPE] = after * after / row[count - 2, _SLOPE] if count > 2 else after


@inline
def _between(row: Array, node: int, score: float) -> float:
    """Where the curve stands at a score, from 0 at this node's value to 1 at the next one's."""
    width = row[node + 1, _SCORE] - row[node, _SCORE]
    rise = row[node + 1, _VALUE] - row[node, _VALUE]
    gone = score - row[node, _SCORE]
    left = width - gone
    lower = gone * (rise * gone + row[node, _SLOPE] * width * left)
    return lower / (lower + left * (rise * left + row[node + 1, _SLOPE] * width * gone))


@inline
def _value_at(row: Array, node: int, share: float) -> float:
    return row[node, _VALUE] + share * (row[node + 1, _VALUE] - row[node, _VALUE])


@kernel
def _start(nodes: Array, counts: Array, values: Array, scores: Array, doubt: float) -> None:
    for t in range(len(nodes)):
        row = nodes[t]
        count = 0
        for mark in range(len(values)):
            score = scores[mark, t]
            value = values[mark, t]
            if math.isfinite(score + value) and (count == 0 or value > row[count - 1, _VALUE] + 1e-100):
                row[count, _SCORE] = max(score, row[count - 1, _SCORE] + 1e-6) if count else score
                row[count, _VALUE] = value
                row[count, _DOUBT] = doubt
                count += 1
        counts[t] = count
        _set_slopes(row, count)


@kernel
def _midpoints(
    nodes: Array, counts: Array, open_rows: Array, low: float, high: float, tolerance: float
) -> tuple[Array, Array, Array]:
    """For each interval to split: its row, its first node and the value to try."""
    room = counts[open_rows].sum()
    rows, places, values = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    found = 0
    for t in open_rows:
        row = nodes[t]
        limit = found + _MAX_NODES - counts[t]
        for node in range(counts[t] - 2, -1, -1):  # downwards, so that an insertion moves no place still to come
            bottom, top = row[node, _SCORE], row[node + 1, _SCORE]
            if row[node, _DOUBT] > tolerance and top > max(low, bottom + tolerance) and bottom < high and found < limit:
                share = _between(row, node, (max(bottom, low - 2.0) + min(top, high + 2.0)) / 2)
                rows[found] = t
                places[found] = node
                values[found] = _value_at(row, node, min(max(share, 0.1), 0.9))
                found += row[node, _VALUE] + 1e-100 < values[found] < row[node + 1, _VALUE]
    return rows[:found], places[:found], values[:found]


@kernel
def _insert(nodes: Array, counts: Array, rows: Array, places: Array, values: Array, scores: Array) -> None:
    for new in range(len(rows)):
        t = rows[new]
        node = places[new]
        row = nodes[t]
        value = values[new]
        width = row[node + 1, _SCORE] - row[node, _SCORE]
        rise = row[node + 1, _VALUE] - row[node, _VALUE]
        margin = 1e-6 * width  # between two modes the CDF is flat, but scores must rise
        score = min(max(scores[new], row[node, _SCORE] + margin), row[node + 1, _SCORE] - margin)
        error = abs(_value_at(row, node, _between(row, node, score)) - value) / rise * width
        row[node, _DOUBT] = max(error, row[node, _DOUBT] / 16)  # a faster fall than this would be luck
        for later in range(counts[t] - 1, node - 1, -1):
            for field in range(4):
                row[later + 1, field] = row[later, field]
        row[node + 1, _SCORE] = score
        row[node + 1, _VALUE] = value
        counts[t] += 1
        if new == len(rows) - 1 or rows[new + 1] != t:
            _set_slopes(row, counts[t])


@kernel
def _values(nodes: Array, counts: Array, scores: Array) -> Array:
    values = np.empty(scores.shape)
    for t in range(len(nodes)):
        row = nodes[t]
        last = max(counts[t] - 1, 0)
        node = 0
        for column in range(scores.shape[1]):
            score = scores[t, column]
            if score <= row[0, _SCORE]:
                values[t, column] = row[0, _VALUE]
            elif score >= row[last, _SCORE]:
                values[t, column] = row[last, _VALUE]
            elif last == 0 or math.isnan(score):
                values[t, column] = np.nan
            else:
                while score < row[node, _SCORE]:
                    node -= 1
                while score > row[node + 1, _SCORE]:
                    node += 1
                values[t, column] = _value_at(row, node, _between(row, node, score))
    return values
