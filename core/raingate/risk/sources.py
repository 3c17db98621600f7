"""Where the series of an assessment come from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from raingate.data.periods import WARM_UP
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.generator import Consumer, SeriesGenerator
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.runs.run import Run

_FORECASTS = "This model sees earlier observations, so each series is a run of forecasts that follow the record."


@dataclass(eq=False, kw_only=True)
class Source:
    """A prediction as a generator. Keep one to try many thresholds and damage curves: its tables are built once."""

    prediction: Prediction  # of the rows simulated
    fitted: Prediction  # on the run's own record
    scenario: Scenario
    scale: float = 1.0  # on every simulated value
    rows: Array | None = None  # those that count, where another source must count the same ones
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # notes that must not be missed
    effort: int = 1  # the relative cost of a series

    @cached_property
    def generator(self) -> SeriesGenerator:
        return SeriesGenerator(self.prediction)

    @cached_property
    def tabulated(self) -> SeriesGenerator:
        """The generator whose tables the series need."""
        return self.generator

    def sketch(self, members: int) -> "Source":
        """A rough stand-in, for a first answer."""
        return replace(self, prediction=self.prediction.sketch(members))

    def counted_rows(self, match_observed: bool) -> Array:
        """Those that are predicted and past the warm-up and, if asked and if any is, observed."""
        if self.rows is not None:
            return self.rows
        predicted = ~np.isnan(self.prediction.mean()) & (self.prediction.period != WARM_UP)
        observed = predicted & ~np.isnan(self.prediction.observed)
        return observed if match_observed and observed.any() else predicted

    def counting(self, rows: Array) -> "Source":
        """The same series, of which only these rows count."""
        other = replace(self, rows=rows)
        other.generator = self.generator
        other.tabulated = self.tabulated
        return other

    def run(self, series: range, seed: int, consume: Consumer, persistent: bool) -> None:
        self.generator.run(series, seed, consume, persistent)

    def draws_of(self, series: Array, seed: int) -> Array:
        """The number of the parameter draw behind each series."""
        return self.generator.members_of(series, seed)

    def fit_error(self, figures: Array, seed: int) -> float:
        """How far the mean of a figure, given for each of the first series, would move with another fit's seed."""
        return member_error(self.prediction, self.draws_of(np.arange(len(figures)), seed), figures)


def member_means(members: Array, figures: Array, count: int) -> Array:
    """The mean figure under each of ``count`` members. One with no series yet takes the mean of all."""
    series = np.bincount(members, minlength=count)
    return np.where(series > 0, np.bincount(members, figures, count) / np.maximum(series, 1), figures.mean())


def member_error(prediction: Prediction, members: Array, figures: Array) -> float:
    weights = prediction.distribution.weights
    return prediction.seed_error(member_means(members, figures, len(weights)), weights)


def is_rain(prediction: Prediction) -> bool:
    return prediction.distribution.mass_at_zero and prediction.unit in ("mm", "mm/day", "")


def direct_source(model: Run | Prediction, scenario: Scenario, start: str | None) -> Source:
    """A run's own series. A catchment is run on the scenario's weather. A station's generated rain is scaled."""
    fitted = model if isinstance(model, Prediction) else model.prediction
    if isinstance(model, Run) and fitted.is_flow:
        prediction = model.predict(scenario)
        scale = 1.0
        if scenario.adjustments:  # the observations still say which windows count
            prediction = replace(prediction, observed=model.predict(scenario.files).observed)
    else:
        if scenario.pet_scale != 1 or scenario.temp_shift:
            raise InputError("Only a catchment has PET to scale, or a temperature to shift.")
        if scenario.rain_scale != 1 and not is_rain(fitted):
            raise InputError(f"This run predicts {fitted.name}, so there is no rain to scale. Give new predictors.")
        if isinstance(model, Prediction) and scenario.files:
            raise InputError("New forcing needs a run, and not a prediction.")
        prediction = model.predict(scenario.files) if isinstance(model, Run) else fitted
        scale = scenario.rain_scale
    prediction = prediction if start is None else prediction.since(start)
    if not len(rows := np.flatnonzero(prediction.period != WARM_UP)):
        raise InputError("Every day of this record is needed to warm the model up.")
    forecasts = isinstance(model, Run) and model.sees_observations
    notes = (_FORECASTS,) if forecasts else ()
    return Source(prediction=prediction.take(rows), fitted=fitted, scenario=scenario, scale=scale, notes=notes)
