"""Turn a scenario into a catchment's forcing: complete it, place it in time, and adjust it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from raingate.catchment import evaporation
from raingate.catchment.model import CatchmentModel, Inputs
from raingate.data.durations import DAY, step_name, step_text
from raingate.data.forcing import catchment_forcing, names_with, temperature_roles
from raingate.data.periods import FITTING, HELD_OUT, WARM_UP
from raingate.data.pet import daily_warmth
from raingate.data.record import Column, Record
from raingate.errors import InputError, argument
from raingate.numerics.arrays import Array
from raingate.prediction.scenario import Scenario, like

# The columns of a table of weather. Any others are those of the user's own that the gate reads.
PRECIP = "(precip)"
PET = "(pet)"
FLOW = "(flow)"
TEMP = "(temp)"
_ROLES = {PRECIP: "precip", PET: "pet", FLOW: "flow", TEMP: "temp"}


class Continuation(NamedTuple):
    inputs: Inputs  # of every row to simulate
    period: Array  # of each of those rows
    shown: slice  # the rows that were asked for


def continued(model: CatchmentModel, scenario: Scenario) -> Continuation:
    """A record that starts within the fitted one, or the day after it, inherits its stores from the days before.

    Any other fills them by running through its own first year, which is labelled as warm-up. So does a climate
    model's, whose dates are not those of real weather.
    """
    own = _own_weather(model)
    if scenario.record is None:
        return Continuation(inputs_of(model, own, scenario), model.periods.labels, slice(None))
    real_dates = scenario.historical is None
    weather = completed(model, _used(scenario.record, scenario), real_dates)
    asked = len(weather)
    warm_up = model.periods.fit_start
    interval = model.forcing.interval
    following = own.index[-1] + interval
    if real_dates and own.index[0] < weather.index[0] <= following:
        weather = pd.concat([own.loc[: weather.index[0] - interval], weather])
    if len(weather) <= warm_up:
        later = real_dates and not own.index[0] <= weather.index[0] <= following
        sooner = f", or one that starts within the run's own record or on {following:%Y-%m-%d}" if later else ""
        raise InputError(
            f"The new record has {asked * model.step:.0f} days, and the stores need {model.settings.warm_up} to fill. "
            f"Give a longer one{sooner}."
        )
    period = np.full(len(weather), HELD_OUT, dtype=object)
    period[weather.index.isin(own.index[model.fitting])] = FITTING
    period[:warm_up] = WARM_UP
    return Continuation(inputs_of(model, weather, scenario), period, slice(len(weather) - asked, None))


def completed(model: CatchmentModel, record: Record, real_dates: bool, usual_weather: bool = False) -> pd.DataFrame:
    """A record's weather, with what it lacks taken from the model's own record.

    With ``real_dates``, a date inside that record takes that very day's values. Otherwise PET is the usual for the
    time of year, and so are the temperature and the gate's columns if ``usual_weather`` allows it.
    """
    has_pet = _uses_own_pet(model, record)
    forcing = catchment_forcing(record if has_pet else _with_blank_pet(record), need_flow=False)
    if len(forcing.index) > 1 and forcing.step != model.step:
        raise InputError(
            f"The run is {step_name(model.step * DAY)}, and the new record is {step_name(forcing.step * DAY)}. "
            f"Read the record with {argument('step', step_text(round(model.step * DAY)))}."
        )
    dates = forcing.index
    own = _own_weather(model)
    same_days = own.reindex(dates) if real_dates else pd.DataFrame(np.nan, dates, own.columns)

    def own_or_usual(values: Array) -> Array:
        same = pd.Series(values, own.index).reindex(dates).to_numpy() if real_dates else np.nan
        return np.where(np.isnan(same), evaporation.usual(model, values, dates), same)

    given = {PRECIP: forcing.precip, FLOW: forcing.flow, PET: forcing.pet}
    if forcing.temp is not None:
        given[TEMP] = forcing.temp
    if not has_pet:
        given[PET] = own_or_usual(model.forcing.pet)
        if forcing.temp is not None and model.forcing.temp is not None:
            warmth = own_or_usual(daily_warmth(model.forcing.index, model.forcing.temp))
            given[PET] = evaporation.warmed(model, dates, given[PET], warmth, forcing.temp)
    given |= {term: record.frame[term].to_numpy() for term in _gate_columns(model) if term in record.frame}
    for name in own.columns.difference(list(given)):
        given[name] = own_or_usual(own[name].to_numpy()) if usual_weather else same_days[name].to_numpy()
    return pd.DataFrame(given, dates)


def inputs_of(model: CatchmentModel, weather: pd.DataFrame, scenario: Scenario) -> Inputs:
    """What the model takes, from a table of weather with the scenario's adjustments made."""
    weather = weather.copy()
    roles = _ROLES | {term: model.record.columns[term].role for term in _gate_columns(model)}
    if scenario.temp_shift:
        weather[PET] = _warmer_pet(model, weather, scenario.temp_shift)
    if scenario.adjustments:
        weather[FLOW] = np.nan  # the observed flow belongs to the real weather
    for name in weather:
        if roles[name] in ("temp", "tmax", "tmin"):
            weather[name] += scenario.temp_shift
        elif name in _ROLES:
            weather[name] *= {PRECIP: scenario.rain_scale, PET: scenario.pet_scale}.get(name, 1.0)
    for term in _gate_columns(model):
        if f"({roles[term]})" in weather:  # the gate and the experts see the same rain, PET and temperature
            weather[term] = weather[f"({roles[term]})"]
    if TEMP in weather and weather[TEMP].isna().any():
        del weather[TEMP]
    columns = {name: _column(name) for name in weather}
    record = Record(weather, columns, calendar="365_day")  # its rows follow on, whatever their dates
    return model.inputs_from(record, catchment_forcing(record, need_flow=False))


def notes_on(model: CatchmentModel, scenario: Scenario) -> list[str]:
    """What was left out of a new record, and where its PET came from, if not from the record."""
    if scenario.record is None:
        return []
    record = _used(scenario.record, scenario)
    unused = [name for name in scenario.record.columns if name not in record.columns]
    left_out = [f"The historical run has nothing to set beside {' and '.join(unused)}, so the file's is not used."]
    return left_out * bool(unused) + _notes_on_pet(model, record, scenario)


def _used(record: Record, scenario: Scenario) -> Record:
    return record if scenario.historical is None else like(record, scenario.historical)


def _notes_on_pet(model: CatchmentModel, record: Record, scenario: Scenario) -> list[str]:
    if _uses_own_pet(model, record):
        return []
    has_temp = bool(temperature_roles(record))
    if has_temp and evaporation.is_from_temperature(model):
        return ["PET was computed from the temperature, as it was for the fit."]
    inside = scenario.historical is None and record.frame.index.isin(model.forcing.index).any()
    source = "the run's own on the same dates, and otherwise its mean" if inside else "the run's mean"
    sentence = f"The file has no PET, so PET is {source} for the time of year"
    if has_temp and model.forcing.temp is None:
        return [f"{sentence}. The file's temperature is not used, because the run was fitted without one."]
    return [f"{sentence}, adjusted to the file's temperature." if has_temp else f"{sentence}."]


def _own_weather(model: CatchmentModel) -> pd.DataFrame:
    forcing = model.forcing
    series = {PRECIP: forcing.precip, PET: forcing.pet, FLOW: forcing.flow}
    if forcing.temp is not None:
        series[TEMP] = forcing.temp
    series |= {term: model.record.frame[term].to_numpy() for term in _gate_columns(model)}
    return pd.DataFrame(series, forcing.index)


def _gate_columns(model: CatchmentModel) -> list[str]:
    return [term for term in model.terms if term in model.record.frame]


def _column(name: str) -> Column:
    return Column(_ROLES[name], "°C" if name == TEMP else "mm/day") if name in _ROLES else Column()


def _uses_own_pet(model: CatchmentModel, record: Record) -> bool:
    """A model that was fitted to PET from temperature goes on using that, where it can."""
    pet = record.values("pet")
    computed = evaporation.is_from_temperature(model) and bool(temperature_roles(record))
    return pet is not None and not np.isnan(pet).all() and not computed


def _with_blank_pet(record: Record) -> Record:
    """So that the rest of a record can be checked before its PET is known."""
    unused = names_with(record, "pet")
    columns = {name: column for name, column in record.columns.items() if name not in unused}
    frame = record.frame.drop(columns=unused).assign(**{PET: 0.0})
    return replace(record, frame=frame, columns=columns | {PET: _column(PET)})


def _warmer_pet(model: CatchmentModel, weather: pd.DataFrame, shift: float) -> Array:
    if model.forcing.temp is None:
        raise InputError("This run was fitted without a temperature, so there is none to shift. Scale its PET instead.")
    usual = evaporation.usual(model, model.forcing.temp, weather.index)
    temp = np.where(weather[TEMP].isna(), usual, weather[TEMP])
    return evaporation.warmed(
        model, weather.index, weather[PET].to_numpy(), daily_warmth(weather.index, temp), temp + shift
    )
