"""Find out whether a rain gauge's day straddles two of its predictors' days.

A gauge read at nine in the morning shares its day with two of a weather model's, which end at midnight. A model
that sees only one of them takes the rest of each storm for chance, and its multi-day totals come out too small.
"""

import numpy as np

from raingate.data.record import Record
from raingate.numerics.arrays import Array
from raingate.prediction.timeline import Timeline
from raingate.station.features import Feature, evaluate
from raingate.station.predictors import Scaling, copies, standardise

_LEAST_GAIN = 0.03  # share of the unexplained variance that the neighbouring day must explain
_LOPSIDED = 2.0  # times what the day on the other side explains. Both help where the predictors are merely noisy
_LEAST_F = 20.0  # far beyond chance, even for rows that resemble their neighbours
_MOST_COLUMNS = 4


def straddled(record: Record, target: str, features: list[Feature], fitting: Array) -> list[Feature]:
    """The neighbouring day's predictors to add, if any, judged by regressing the root of rain on the fitting rows.

    Only a daily target with dry days is examined. ``fitting`` marks the rows with a target.
    """
    timeline = Timeline.of(record.frame.index)
    last = np.flatnonzero(fitting)[-1]
    table = evaluate(features, record)
    rows = np.flatnonzero(fitting[:last] & ~np.isnan(table[:last]).any(axis=1))  # the last one's next day is held out
    rain = record.frame[target].to_numpy(np.float64)[rows]
    columns = [feature.source for feature in features if feature.kind == "value"]
    if not (columns and timeline.dated and timeline.step == 1 and len(rows) > 20 * len(features) and rain.min() == 0):
        return []
    known = np.linalg.qr(np.c_[np.ones(len(rows)), _scaled(table[rows])])[0]

    def unexplained(values: Array) -> Array:
        return values - known @ (known.T @ values)

    found = []
    for steps in (-1, 1):
        neighbours = [Feature(name, "neighbour", steps) for name in columns]
        beside = evaluate(neighbours, record)[rows]
        chosen, gain = _select(unexplained(_scaled(beside)), unexplained(np.sqrt(rain)))
        found.append((gain, [neighbours[i] for i in chosen if not copies(beside[:, i], rain)]))
    (lesser_gain, _), (gain, neighbours) = sorted(found, key=lambda side: side[0])
    return neighbours if gain > max(_LEAST_GAIN, _LOPSIDED * lesser_gain) else []


def _scaled(table: Array) -> Array:
    varied = np.ptp(table, axis=0) > 0
    scaled = np.zeros(table.shape)
    scaled[:, varied] = standardise([Scaling.of(column) for column in table.T[varied]], table[:, varied])
    return scaled


def _select(candidates: Array, residual: Array) -> tuple[list[int], float]:
    """Forward selection: the columns that explain some of the residual, and the share of its variance they explain."""
    chosen: list[int] = []
    total = residual @ residual + 1e-300
    for _ in range(_MOST_COLUMNS):
        directions = candidates / (np.linalg.norm(candidates, axis=0) + 1e-3)
        explained = (residual @ directions) ** 2
        best = int(np.argmax(explained))
        if explained[best] <= max(_LEAST_F / len(residual), _LEAST_GAIN / 6) * total:
            break
        chosen.append(best)
        direction = directions[:, best]
        residual = residual - direction * (direction @ residual)
        candidates = candidates - np.outer(direction, direction @ candidates)
    return chosen, float(1 - residual @ residual / total)
