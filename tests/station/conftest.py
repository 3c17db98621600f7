import numpy as np
import pandas as pd
import pytest

import raingate
from raingate.data.record import Column, Record


@pytest.fixture(scope="session")
def table():
    """Make a record from a frame."""
    return lambda frame, **about: Record(frame.astype(float), {name: Column() for name in frame}, **about)


@pytest.fixture(scope="session")
def weather():
    """Five years of rain, rounded to 0.1, that follows `humidity` and the season but not `noise`."""
    random, index = np.random.default_rng(1), pd.date_range("2000-01-01", periods=1826, name="date")
    humidity, noise = random.normal(size=(2, len(index)))
    signal = humidity + 0.8 * np.cos(2 * np.pi * index.day_of_year.to_numpy() / 365.25)
    rain = random.gamma(1.5, 3 * np.exp(signal / 2)) * (random.logistic(size=len(index)) < 2 * signal)
    return pd.DataFrame({"rain": rain.round(1), "humidity": 60 + 10 * humidity, "noise": noise}, index)


@pytest.fixture(scope="session")
def rain_run(table, weather):
    return raingate.fit(table(weather), target="rain", likelihood="bernoulli-gamma")


@pytest.fixture(scope="session")
def quick(table):
    """A small fit, for tests of everything but skill."""
    options = {"target": "rain", "likelihood": "bernoulli-gamma", "restarts": 2, "hidden_units": 2, "calibrate": False}
    return lambda frame, **changes: raingate.fit(table(frame), **options | changes)
