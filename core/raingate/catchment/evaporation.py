"""PET for weather that comes without any, of the same kind as the PET that a model was fitted with."""

import numpy as np
import pandas as pd

from raingate.catchment.model import CatchmentModel
from raingate.data.pet import daily_warmth, oudin_warmth, radiation
from raingate.numerics.arrays import Array

_SMOOTHING_DAYS = 31
_COLDEST_SEASON = 0.0  # °C. PET is taken to be no more sensitive in a colder season than at this temperature.


def usual(model: CatchmentModel, values: Array, dates: pd.DatetimeIndex, smoothing_days: int = 1) -> Array:
    """The mean for each date's day of the year and time of day, of a series on the model's own record.

    The held-out period is left out.
    """
    known = slice(model.periods.test_start)
    times = model.forcing.index[known]
    means = pd.Series(values[known]).groupby([_slots(model, times), times.day_of_year]).mean()
    offsets = np.arange(smoothing_days)[:, None] - smoothing_days // 2
    slots = _slots(model, dates)
    found = np.empty(len(dates))
    for slot in np.unique(slots):
        days = dates.day_of_year.to_numpy()[slots == slot] + offsets
        found[slots == slot] = np.interp(days, means[slot].index, means[slot], period=366).mean(axis=0)
    return found


def _slots(model: CatchmentModel, times: pd.DatetimeIndex) -> Array:
    """Each row's number within its day."""
    return np.asarray((times - times.normalize()) // model.forcing.interval)


def is_from_temperature(model: CatchmentModel) -> bool:
    """Whether the model's own PET was computed, and not read from its record."""
    pet = model.record.values("pet")
    return pet is None or bool(np.isnan(pet).all())


def warmed(model: CatchmentModel, dates: pd.DatetimeIndex, pet: Array, warmth: Array, temp: Array) -> Array:
    """The PET (mm/day) at a temperature ``temp`` (°C), given ``pet`` at a known `oudin_warmth`.

    PET that was read from a file keeps its own level, and changes in the proportion that Oudin's formula gives for
    the time of year. That needs no latitude.
    """
    return np.maximum(pet + _sensitivity(model, dates) * (daily_warmth(dates, temp) - warmth), 0.0)


def _sensitivity(model: CatchmentModel, dates: pd.DatetimeIndex) -> Array:
    """The rise in PET for each unit of warmth."""
    if is_from_temperature(model) and model.record.latitude is not None:
        return radiation(dates, model.record.latitude)
    assert model.forcing.temp is not None
    usual_pet = usual(model, model.forcing.pet, dates, _SMOOTHING_DAYS)
    usual_warmth = usual(model, daily_warmth(model.forcing.index, model.forcing.temp), dates, _SMOOTHING_DAYS)
    return usual_pet / np.maximum(usual_warmth, oudin_warmth(np.array(_COLDEST_SEASON)))
