"""Potential evaporation from temperature and latitude."""

import numpy as np
import pandas as pd

from raingate.numerics.arrays import Array


def oudin(index: pd.DatetimeIndex, temp: Array, latitude: float) -> Array:
    """PET in mm/day by Oudin et al. (2005): Ra (T + 5) / (100 λ), and zero below -5 °C.

    It was devised for runoff models and needs only the mean temperature, so equal Tmax and Tmin do no harm.
    It is a formula for days, so rows shorter than a day all take their day's rate, from its mean temperature.

    Args:
        index: The time of each row.
        temp: The mean temperature of each row, in °C.
        latitude: Degrees north.
    """
    return radiation(index, latitude) * daily_warmth(index, temp)


def daily_warmth(index: pd.DatetimeIndex, temp: Array) -> Array:
    """For each row, the `oudin_warmth` of its day's mean temperature."""
    if not (days := index.normalize()).is_unique:
        temp = pd.Series(temp).groupby(days).transform("mean").to_numpy()
    return oudin_warmth(temp)


def oudin_warmth(temp: Array) -> Array:
    """The part of Oudin's formula that depends on the temperature (°C): mm of PET for each MJ/m² of radiation."""
    latent_heat = 2.501 - 0.002361 * temp
    return np.maximum(temp + 5, 0.0) / (100 * latent_heat)


def radiation(index: pd.DatetimeIndex, latitude: float) -> Array:
    """Ra, the radiation above the atmosphere, in MJ/m²/day (FAO-56, equations 21 to 25)."""
    season = 2 * np.pi * index.day_of_year.to_numpy() / 365
    north = np.radians(latitude)
    declination = 0.409 * np.sin(season - 1.39)
    sunset = np.arccos(np.clip(-np.tan(north) * np.tan(declination), -1, 1))  # clipped in polar day and night
    height = sunset * np.sin(north) * np.sin(declination) + np.cos(north) * np.cos(declination) * np.sin(sunset)
    return np.maximum(24 * 60 / np.pi * 0.0820 * (1 + 0.033 * np.cos(season)) * height, 0.0)
