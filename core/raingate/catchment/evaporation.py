"""PET for weather that comes without any, of the same kind as the PET that a model was fitted with."""

import numpy as np
import pandas as pd

from raingate.catchment.model import CatchmentModel
from raingate.data.pet import oudin_warmth, radiation
from raingate.numerics.arrays import Array

_SMOOTHING_DAYS = 31
_COLDEST_SEASON = 0.0  # °C. PET is taken to be no more sensitive in a colder season than at this temperature.


def usual(model: CatchmentModel, values: Array, dates: pd.DatetimeIndex, smoothing_days: int = 1) -> Array:
    """The mean for each date's day of the year, of a series on the model's own record, without its held-out period."""
    known = slice(model.periods.test_start)
    by_day = pd.Series(values[known]).groupby(model.forcing.index[known].day_of_year).mean()
    offsets = np.arange(smoothing_days)[:, None] - smoothing_days // 2
    return np.interp(dates.day_of_year.to_numpy() + offsets, by_day.index, by_day, period=366).mean(axis=0)


def is_from_temperature(model: CatchmentModel) -> bool:
    """Whether the model's own PET was computed, and not read from its record."""
    pet = model.record.values("pet")
    return pet is None or bool(np.isnan(pet).all())


def warmed(model: CatchmentModel, dates: pd.DatetimeIndex, pet: Array, warmth: Array, temp: Array) -> Array:
    """The PET (mm/day) at a temperature ``temp`` (°C), given ``pet`` at a known `oudin_warmth`.

    PET that was read from a file keeps its own level, and changes in the proportion that Oudin's formula gives for
    the time of year. That needs no latitude.
    """
    return np.maximum(pet + _sensitivity(model, dates) * (oudin_warmth(temp) - warmth), 0.0)


def _sensitivity(model: CatchmentModel, dates: pd.DatetimeIndex) -> Array:
    """The rise in PET for each unit of warmth."""
    if is_from_temperature(model) and model.record.latitude is not None:
        return radiation(dates, model.record.latitude)
    assert model.forcing.temp is not None
    usual_pet = usual(model, model.forcing.pet, dates, _SMOOTHING_DAYS)
    usual_warmth = usual(model, oudin_warmth(model.forcing.temp), dates, _SMOOTHING_DAYS)
    return usual_pet / np.maximum(usual_warmth, oudin_warmth(np.array(_COLDEST_SEASON)))
