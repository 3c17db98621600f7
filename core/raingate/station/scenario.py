"""Predictors from somewhere else, such as a climate model: align them, and see how unfamiliar they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.timeline import Timeline
from raingate.station.features import Feature, find_column
from raingate.station.problem import LEAST_ROWS

_MOST_DATES = 0.9


def align(new: Record, fitted: Record, features: Sequence[Feature], target: str, historical: Record | None) -> Record:
    """The new record, checked against the fitted rows.

    With the ``historical`` run of the model that made it, each predictor is measured in that run's standard
    deviations from its mean, and then given the mean and standard deviation of the fitted rows.
    """
    ours, theirs = Timeline.of(fitted.frame.index), Timeline.of(new.frame.index)
    timed = any(feature.steps for feature in features) and len(new.frame) > 1
    if timed and not 0.9 < theirs.step / ours.step < 1.1:
        raise InputError(
            f"The model's lags and means count steps of {ours.step:g} days, but these rows are {theirs.step:g} apart."
        )
    frame = new.frame.copy()
    for source in dict.fromkeys(feature.source for feature in features if not feature.is_cycle):
        name = find_column(new, source)
        standardised = historical is not None and source != target
        reference = historical if historical is not None and standardised else fitted
        own_name = find_column(reference, source)
        unit = new.columns[name].unit
        expected = reference.columns[own_name].unit
        if unit and expected and unit != expected:
            where = "in the historical run" if standardised else "when the model was fitted"
            raise InputError(f"{name} is in {unit} here, but was in {expected} {where}.")
        if standardised:
            past = _in_fitted_period(reference.frame[own_name], fitted.frame.index)
            known = fitted.frame[source]
            if past.count() < LEAST_ROWS or not past.std() > 0:
                raise InputError(f"To standardise {name}, the historical run needs {LEAST_ROWS} values that vary.")
            frame[name] = (frame[name] - past.mean()) / past.std() * known.std() + known.mean()
    return replace(new, frame=frame)


def _in_fitted_period(past: pd.Series, fitted: pd.Index) -> pd.Series:
    """Means are comparable only over the same years, so a historical run that has the fitted dates is cut to them."""
    shared = past[past.index.isin(fitted)] if isinstance(fitted, pd.DatetimeIndex) else past
    return shared if len(shared) >= _MOST_DATES * len(fitted) else past


@dataclass(frozen=True, eq=False)
class Novelty:
    """How far predictors lie outside the range that the model was fitted on, in fitted standard deviations."""

    distance: pd.Series  # for each row, of its furthest predictor; 0 inside the range
    by_predictor: pd.DataFrame  # share_outside, furthest, and mean_shift

    @classmethod
    def of(cls, table: Array, index: pd.Index, fitted: Array, features: Sequence[Feature]) -> Self:
        new = pd.DataFrame(table, index, [feature.label for feature in features])
        beyond = np.maximum(new - fitted.max(axis=0), fitted.min(axis=0) - new).clip(lower=0) / fitted.std(axis=0)
        beyond = beyond.mask(beyond < 0.02, 0.0)  # rounding, or a day of the year that the fitted years skipped
        summary = {
            "share_outside": (beyond > 0).sum() / beyond.count(),
            "furthest": beyond.max(),
            "mean_shift": (new.mean() - fitted.mean(axis=0)) / fitted.std(axis=0),
        }
        return cls(beyond.max(axis=1, skipna=False), pd.DataFrame(summary).rename_axis("predictor"))

    @property
    def share_outside(self) -> float:
        return float((self.distance.dropna() > 0).mean())

    def __str__(self) -> str:
        if not self.share_outside > 0:
            return "Every predictor stays inside the range that the model was fitted on."
        furthest = self.by_predictor["furthest"]
        sentence = (
            f"On {self.share_outside:.1%} of rows a predictor is outside the range that the model was fitted on. "
            f"The furthest is {furthest.idxmax()}, by {furthest.max():.3g} standard deviations."
        )
        advice = " Check the units, or standardise against the source's historical run."
        return sentence + (advice if self.share_outside > 0.25 else "")
