import pytest

import raingate


@pytest.fixture(scope="session")
def rain_run():
    record = raingate.read("demo:cascades-rain", last_date="1987-12-31")
    return raingate.fit(record, target="precip", likelihood="bernoulli-gamma", restarts=2, calibrate=False)


@pytest.fixture(scope="session")
def river_run():
    record = raingate.read("demo:leaf-river", first_date="1979-01-01")
    return raingate.fit(record, experts="gr4j", likelihood="boxcox", budget=20_000)
