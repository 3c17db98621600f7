"""A station's rain generator drives a calibrated catchment.

Each series has its own rain network, rain, catchment parameters and flow errors, with both persistences.
"""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, exp, hypot
from typing import Any

import numpy as np
import pandas as pd

from raingate.catchment.continuation import completed, inputs_of
from raingate.catchment.model import Inputs
from raingate.catchment.run import CatchmentRun
from raingate.catchment.wiring import Wiring
from raingate.data.periods import HELD_OUT, WARM_UP, row_at, row_label
from raingate.data.record import Column, Record
from raingate.errors import InputError
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.lanes import largest, scratch, where
from raingate.numerics.program import Common, Stage, Varied, common, varied
from raingate.numerics.special import normal_tail
from raingate.prediction.generator import Consumer, SeriesGenerator
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.risk.sources import Source, is_rain, member_error, member_means

_BRIDGED_DAYS = 3  # a gap in the rain's predictors this short repeats the day before it
_FEWEST_PAIRINGS = 7  # draws of the catchment's parameters for each rain network
_SCORES = np.linspace(-7, 7, 1401)


@Stage
def _draw_flow(
    p: Varied, facts: Common, location: Varied, log_scale: Varied, logits: Varied, pick: Varied, noise: Varied
) -> None:
    """Choose each day's expert by the gate, and replace ``noise`` with the flow it gives: `Transformed.value`."""
    exponent, offset, experts, days = p[0], facts[0], int(facts[1]), len(noise)
    odds, usual = scratch(exponent), largest(exponent)
    for day in range(days):
        centre, spread = location[day], log_scale[day]
        if experts > 1:
            for k in range(experts):
                odds[k + 1] = odds[k] + exp(min(logits[k * (days + 1) + day] - logits[day], 300.0))
            tail = normal_tail(pick[day])
            chosen = where(pick[day] < 0.0, tail, 1.0 - tail) * odds[experts]
            for k in range(1, experts):
                centre = where(chosen > odds[k], location[k * (days + 1) + day], centre)
                spread = where(chosen > odds[k], log_scale[k * (days + 1) + day], spread)
        flow = centre + exp(spread) * noise[day]
        if usual == 0.0:
            flow = exp(flow) - offset
        elif usual != 1.0:
            flow = max(1.0 + exponent * flow, 1e-30) ** (1.0 / exponent) - offset
        noise[day] = max(flow, 0.0)


class _Catchment:
    """Turns rain into flow, a few series at a time. One thread uses it."""

    def __init__(self, run: CatchmentRun, inputs: Inputs) -> None:
        self.model, self.wiring = run.model, Wiring(run.model, inputs, fitting=False)
        wiring, model = self.wiring, run.model
        self.pick, self.noise = varied(wiring.days), varied(wiring.days)
        fitted = model.columns.get("exponent")
        exponent = (
            wiring.program.parameters([], [model.errors.exponent])
            if fitted is None
            else wiring.program.parameters([fitted])
        )
        facts = common([model.offset, len(model.experts)])
        wiring.program.add(
            _draw_flow, exponent, facts, wiring.location, wiring.log_scale, wiring.logits, self.pick, self.noise
        )

    def flow(self, parameters: Array, rain: Array, scores: Array, picks: Array) -> Array:
        self.wiring.set_rain(rain)
        self.noise[:], self.pick[:] = scores, picks
        if "dof" in self.model.columns:
            for lane, dof in enumerate(parameters[:, self.model.columns["dof"]]):
                student = Transformed(np.zeros(1), np.ones(1), dof=dof).value(_SCORES)
                self.noise[:, lane] = np.interp(scores[:, lane], _SCORES, student)
        self.wiring.program.run(parameters)
        return self.noise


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
                self._threads.catchment = _Catchment(self.catchment, self.inputs)
            catchment, padded = self._threads.catchment, np.resize(numbers, values.shape[1])
            parameters = rows[self.draws_of(padded, seed) % len(rows)]
            scores = self.generator.scores(padded, seed, 1, persistent)
            picks = self.generator.scores(padded, seed, 2, persistent) if len(catchment.model.experts) > 1 else scores
            values *= self.scenario.rain_scale
            for first in range(0, len(numbers), WIDTH):
                lanes = np.s_[:, first : first + WIDTH]
                values[lanes] = catchment.flow(parameters[lanes[1]], values[lanes], scores[lanes], picks[lanes])
            consume(numbers, values)

        self.tabulated.run(series, seed, rain_to_flow, persistent)


def _unbroken(rain: Prediction, first: int, warm_up: int) -> Prediction:
    """The longest stretch of days with a rain prediction, from ``warm_up`` days before row ``first``."""
    if not isinstance(rain.index, pd.DatetimeIndex) or (np.diff(rain.index) < pd.Timedelta(days=1)).any():
        raise InputError("A catchment needs daily rain, and the rain run is not daily.")
    begin = rain.index[first] - pd.Timedelta(days=warm_up)
    known = np.flatnonzero(~np.isnan(rain.mean()) & (rain.index >= begin))
    breaks = np.flatnonzero(np.diff(rain.index[known]) > pd.Timedelta(days=1 + _BRIDGED_DAYS)) + 1
    stretch = max(np.split(known, breaks), key=len)
    if len(stretch) < warm_up + 30:
        raise InputError(
            f"The rain run predicts at most {len(stretch):,} days in a row. The catchment needs {warm_up} to fill "
            "its stores, and 30 more."
        )
    rows = pd.Series(stretch, rain.index[stretch].normalize()).asfreq("D", method="ffill")
    return replace(rain.take(rows.to_numpy()), index=rows.index)


def chain(catchment: Any, rain: Prediction, scenario: Scenario, start: str | None) -> Chain:
    """``rain`` is a station's prediction under the scenario's files. Its adjustments are made here."""
    if not isinstance(catchment, CatchmentRun) or rain.is_flow:
        raise InputError("The chain needs a catchment run, and a station's rain run to drive it.")
    if not is_rain(rain):
        stated = f"{rain.name} in {rain.unit}" if rain.unit else rain.name
        raise InputError(f"A catchment needs rain in mm/day, with dry days, but the station run predicts {stated}.")
    model, warm_up = catchment.model, catchment.settings.warm_up
    first = 0 if start is None else len(rain) - len(rain.since(start))
    asked = len(rain) - first
    rain = _unbroken(rain, first, warm_up)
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
        effort=20,
        catchment=catchment,
        inputs=inputs,
        rain=rain,
    )
