import pytest
from catchment_tools import catchment

import raingate


@pytest.fixture(scope="session")
def river():
    """A model of the very form that made the data."""
    return raingate.fit(catchment(years=6), experts="gr4j", autocorrelation="none")


@pytest.fixture(scope="session")
def rain():
    record = raingate.read("demo:cascades-rain", last_date="1983-12-31")
    return raingate.fit(record, target="precip", likelihood="bernoulli-gamma", restarts=2, hidden_units=2)
