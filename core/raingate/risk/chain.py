"""A station's rain generator drives a calibrated catchment.

Each series has its own rain network, rain, catchment parameters and flow errors, with both persistences.
"""

import threading
from dataclasses import dataclass, field, replace
from math import exp
from typing import Any

import numpy as np
import pandas as pd

from raingate.catchment.model import Inputs
from raingate.catchment.run import CatchmentRun
from raingate.catchment.wiring import Wiring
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
from raingate.risk.settings import LossSettings
from raingate.risk.sources import Source, is_rain
from raingate.runs.periods import HELD_OUT, WARM_UP, row_at, row_label
from raingate.runs.run import Run

_BRIDGED_DAYS = 3  # a gap in the rain's predictors this short repeats the day before it
_PAIRINGS = 7  # draws of the catchment's parameters for each rain network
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
    rain: SeriesGenerator
    rain_scale: float
    _threads: threading.local = field(default_factory=threading.local)

    @property
    def tabulated(self) -> SeriesGenerator:
        return self.rain

    def sketch(self, members: int) -> Source:
        return replace(self, rain=self.rain.sketch(members))

    def draws_of(self, series: Array, seed: int) -> Array:
        return self.rain.members_of(series, seed) * _PAIRINGS + series % _PAIRINGS

    def run(self, series: range, seed: int, consume: Consumer, persistent: bool) -> None:
        rows = self.catchment.ensemble.rows

        def rain_to_flow(numbers: Array, values: Array) -> None:
            if not hasattr(self._threads, "catchment"):
                self._threads.catchment = _Catchment(self.catchment, self.inputs)
            catchment, padded = self._threads.catchment, np.resize(numbers, values.shape[1])
            parameters = rows[self.draws_of(padded, seed) % len(rows)]
            scores = self.generator.scores(padded, seed, 1, persistent)
            picks = self.generator.scores(padded, seed, 2, persistent) if len(catchment.model.experts) > 1 else scores
            values *= self.rain_scale
            for first in range(0, len(numbers), WIDTH):
                lanes = np.s_[:, first : first + WIDTH]
                values[lanes] = catchment.flow(parameters[lanes[1]], values[lanes], scores[lanes], picks[lanes])
            consume(numbers, values)

        self.rain.run(series, seed, rain_to_flow, persistent)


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


def _weather(run: CatchmentRun, rain: Prediction, rain_scale: float) -> tuple[Record, float]:
    """The catchment's record on the rain's dates, and the share of those days that took seasonal means."""
    model, days = run.model, rain.index
    own = {term: model.record.frame[term] for term in model.terms if term in model.record.frame}
    roles = {"pet": model.forcing.pet} | ({"temp": model.forcing.temp} if model.settings.snow else {})
    known = pd.DataFrame({f"({role})": values for role, values in roles.items()} | own, model.forcing.index)
    usual = known.groupby(known.index.day_of_year).mean().reindex(range(1, 367)).interpolate(limit_direction="both")
    frame = known.reindex(days).fillna(usual.loc[days.day_of_year].set_axis(days))
    frame["(precip)"] = rain.mean() * rain_scale
    columns = {name: Column() for name in own}
    columns |= {f"({role})": Column(role, "°C" if role == "temp" else "mm/day") for role in ("precip", *roles)}
    return Record(frame, columns), float(1 - days.isin(known.index).mean())


def chain(catchment: Any, station: Run, rain: Prediction, settings: LossSettings) -> Chain:
    if not isinstance(catchment, CatchmentRun) or station.settings.kind != "station":
        raise InputError("The chain needs a catchment run, and a station's rain run to drive it.")
    if not is_rain(rain):
        stated = f"{rain.name} in {rain.unit}" if rain.unit else rain.name
        raise InputError(f"A catchment needs rain in mm/day, with dry days, but the station run predicts {stated}.")
    model, warm_up = catchment.model, catchment.settings.warm_up
    first = 0 if settings.start is None else len(rain) - len(rain.since(settings.start))
    asked, rain = len(rain) - first, _unbroken(rain, first, warm_up)
    record, seasonal = _weather(catchment, rain, settings.rain_scale)
    inputs = catchment.ensemble.inputs(record, pet_scale=settings.pet_scale)
    begin = warm_up if settings.start is None else max(warm_up, row_at(rain.index, settings.start))
    observed = pd.Series(model.forcing.flow, model.forcing.index).reindex(rain.index)
    prediction = replace(
        catchment.ensemble.predict(inputs, np.where(np.arange(len(rain)) < begin, WARM_UP, HELD_OUT)),
        observed=observed.to_numpy() if observed.count() > len(rain) / 2 else np.full(len(rain), np.nan),
        persistence=catchment.prediction.persistence,
    )
    notes = [f"Rain is generated by the station model of {rain.name}, and is taken to fall on the whole catchment."]
    if seasonal:
        notes.append(f"On {seasonal:.0%} of the days the catchment has no record, so PET is the mean for the season.")
    if len(rain) < 0.99 * asked:  # lags and leads always cost a few rows
        stretch = f"{row_label(rain.index, 0)} to {row_label(rain.index, -1)}"
        notes.append(f"The rain's predictors have gaps, so only {stretch} is simulated.")
    return Chain(
        prediction=prediction,
        fitted=catchment.prediction,
        hypothetical=(settings.rain_scale, settings.pet_scale) != (1, 1),
        notes=tuple(notes),
        effort=20,
        catchment=catchment,
        inputs=inputs,
        rain=SeriesGenerator(rain),
        rain_scale=settings.rain_scale,
    )
