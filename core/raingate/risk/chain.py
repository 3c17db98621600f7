"""A station's rain generator drives a calibrated catchment.

Each series has its own rain network, rain, catchment parameters and flow errors, with both persistences.
"""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, hypot
from typing import Any

import numpy as np
import pandas as pd

from raingate.catchment.continuation import completed, inputs_of
from raingate.catchment.generating import FlowGenerator
from raingate.catchment.model import Inputs
from raingate.catchment.run import CatchmentRun
from raingate.data.durations import DAY, step_name
from raingate.data.forcing import Forcing
from raingate.data.periods import HELD_OUT, WARM_UP, row_at, row_label
from raingate.data.record import Column, Record
from raingate.errors import InputError, argument
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.prediction.generator import Consumer, SeriesGenerator
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.risk.sources import Source, is_rain, member_error, member_means

_BRIDGED_ROWS = 3  # a gap in the rain's predictors this short repeats the row before it
_LIKE_CLIMATE = 1.25  # the largest ratio of mean rain that draws no warning
_FEWEST_PAIRINGS = 7  # draws of the catchment's parameters for each rain network


@dataclass(eq=False, kw_only=True)
class Chain(Source):
    """Its `prediction` is the catchment's on the mean rain: the mean-only chain."""

    catchment: CatchmentRun
    inputs: Inputs
    rain: Prediction
    _threads: threading.local = field(default_factory=threading.local)

    @cached_property
    def tabulated(self) -> SeriesGenerator:
        return SeriesGenerator(self.rain)

    def sketch(self, members: int) -> Source:
        return replace(self, rain=self.rain.sketch(members))

    @property
    def _pairings(self) -> int:
        """Enough for every member of the catchment to meet some rain network."""
        return max(_FEWEST_PAIRINGS, ceil(len(self.prediction.members) / len(self.rain.members)))

    def draws_of(self, series: Array, seed: int) -> Array:
        return self.tabulated.members_of(series, seed) * self._pairings + series % self._pairings

    def fit_error(self, figures: Array, seed: int) -> float:
        """That of the rain's fit, together with that of the catchment's in what the rain network leaves over."""
        series = np.arange(len(figures))
        networks = self.tabulated.members_of(series, seed)
        left_over = figures - member_means(networks, figures, len(self.rain.members))[networks]
        members = self.draws_of(series, seed) % len(self.prediction.members)
        of_rain = member_error(self.rain, networks, figures)
        return hypot(of_rain, member_error(self.prediction, members, left_over))

    def run(self, series: range, seed: int, consume: Consumer, persistent: bool) -> None:
        rows = self.catchment.ensemble.rows[: len(self.prediction.members)]

        def rain_to_flow(numbers: Array, values: Array) -> None:
            if not hasattr(self._threads, "catchment"):
                self._threads.catchment = FlowGenerator(self.catchment.model, self.inputs)
            catchment = self._threads.catchment
            padded = np.resize(numbers, values.shape[1])
            parameters = rows[self.draws_of(padded, seed) % len(rows)]
            scores = self.generator.scores(padded, seed, 1, persistent)
            picks = self.generator.scores(padded, seed, 2, persistent) if len(catchment.model.experts) > 1 else scores
            values *= self.scenario.rain_scale
            for first in range(0, len(numbers), WIDTH):
                lanes = np.s_[:, first : first + WIDTH]
                values[lanes] = catchment.flow(parameters[lanes[1]], values[lanes], scores[lanes], picks[lanes])
            consume(numbers, values)

        self.tabulated.run(series, seed, rain_to_flow, persistent)


def _unbroken(rain: Prediction, first: int, warm_up: int, forcing: Forcing) -> Prediction:
    """The longest stretch of rows with a rain prediction, from ``warm_up`` days before row ``first``."""
    step = step_name(forcing.step * DAY)
    if not isinstance(rain.index, pd.DatetimeIndex) or not np.isclose(min(rain.step, 1), forcing.step):
        raise InputError(f"This catchment needs {step} rain, and the rain run is not {step}.")
    if forcing.step < 1 and rain.unit != "mm/day":
        raise InputError(f"This catchment needs rain as a rate. Fit the rain run with {argument('step')} too.")
    begin = rain.index[first] - pd.Timedelta(days=warm_up)
    known = np.flatnonzero(~np.isnan(rain.mean()) & (rain.index >= begin))
    breaks = np.flatnonzero(np.diff(rain.index[known]) > (1 + _BRIDGED_ROWS) * forcing.interval) + 1
    stretch = max(np.split(known, breaks), key=len)
    if len(stretch) < forcing.rows_in(warm_up + 30):
        raise InputError(
            f"The rain run predicts at most {len(stretch) * forcing.step:,.0f} days in a row. "
            f"The catchment needs {warm_up} to fill its stores, and 30 more."
        )
    times = rain.index[stretch].floor(forcing.interval)
    rows = pd.Series(stretch, times).asfreq(forcing.interval, method="ffill")
    return replace(rain.take(rows.to_numpy()), index=rows.index)


def _climate_doubts(rain: Prediction, forcing: Forcing) -> tuple[str, ...]:
    generated = 365.25 * float(np.mean(rain.mean()))
    own = 365.25 * float(forcing.precip.mean())
    if 1 / _LIKE_CLIMATE < generated / own < _LIKE_CLIMATE:
        return ()
    return (
        f"The station gives {generated:,.0f} mm of rain a year, and the catchment was fitted with {own:,.0f}. "
        "Unless that change is what you mean to test, these losses do not describe this river.",
    )


def chain(catchment: Any, rain: Prediction, scenario: Scenario, start: str | None) -> Chain:
    """``rain`` is a station's prediction under the scenario's files. Its adjustments are made here."""
    if not isinstance(catchment, CatchmentRun) or rain.is_flow:
        raise InputError("The chain needs a catchment run, and a station's rain run to drive it.")
    if not is_rain(rain):
        stated = f"{rain.name} in {rain.unit}" if rain.unit else rain.name
        raise InputError(f"A catchment needs rain in mm/day, with dry days, but the station run predicts {stated}.")
    model = catchment.model
    warm_up = model.periods.fit_start
    first = 0 if start is None else len(rain) - len(rain.since(start))
    asked = len(rain) - first
    rain = _unbroken(rain, first, catchment.settings.warm_up, model.forcing)
    real_dates = scenario.historical is None
    mean_rain = Record(pd.DataFrame({"rain": rain.mean()}, rain.index), {"rain": Column("precip", "mm/day")})
    inputs = inputs_of(model, completed(model, mean_rain, real_dates, usual_weather=True), scenario)
    begin = warm_up if start is None else max(warm_up, row_at(rain.index, start))
    observed = pd.Series(model.forcing.flow, model.forcing.index).reindex(rain.index)
    comparable = real_dates and observed.count() > len(rain) / 2
    prediction = replace(
        catchment.ensemble.predict(inputs, np.where(np.arange(len(rain)) < begin, WARM_UP, HELD_OUT)),
        observed=observed.to_numpy() if comparable else np.full(len(rain), np.nan),
        persistence=catchment.prediction.persistence,
    )
    notes = [f"Rain is generated by the station model of {rain.name}, and is taken to fall on the whole catchment."]
    if seasonal := 1 - rain.index.isin(model.forcing.index).mean() * real_dates:
        notes.append(f"On {seasonal:.0%} of the days the catchment has no record, so PET is the mean for the season.")
    if len(rain) < 0.99 * asked:  # lags and leads always cost a few rows
        stretch = f"{row_label(rain.index, 0)} to {row_label(rain.index, -1)}"
        notes.append(f"The rain's predictors have gaps, so only {stretch} is simulated.")
    return Chain(
        prediction=prediction,
        fitted=catchment.prediction,
        scenario=scenario,
        notes=tuple(notes),
        doubts=_climate_doubts(rain, model.forcing),
        effort=20,
        catchment=catchment,
        inputs=inputs,
        rain=rain,
    )
