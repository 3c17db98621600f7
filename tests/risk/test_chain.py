from dataclasses import replace

import numpy as np
import pytest
from prediction.examples import normal, prediction_of
from scipy import stats

import raingate
from raingate.errors import InputError
from raingate.likelihoods.transformed import Transformed
from raingate.prediction.scenario import Scenario
from raingate.risk.assessment import assess
from raingate.risk.chain import chain
from raingate.risk.settings import LossSettings

DAILY = LossSettings(window=1, every_day=True, threshold="90%", rate=1, series=1500)


def certain_rain(run):
    """A rain generator that always gives the catchment's own record."""
    forcing = run.model.forcing
    return prediction_of(
        Transformed(forcing.precip - 1e-6, np.full(len(forcing.precip), 1e-7), censored=True), index=forcing.index
    )


@pytest.mark.parametrize(
    "model",
    [{}, {"experts": "gr4j,awbm1", "likelihood": "student-t"}, {"likelihood": "log"}],
    ids=["default", "gated student-t", "log"],
)
def test_with_certain_rain_the_chain_is_the_catchment(river_run, model):
    run = raingate.fit(river_run.record, **{"budget": 20_000} | model)
    chained = assess(chain(run, certain_rain(run), Scenario(), None), DAILY)
    direct = raingate.loss(run, **DAILY.to_dict())
    assert chained.expected_annual == pytest.approx(direct.expected_annual, rel=0.05)
    assert chained.mean_only_annual == pytest.approx(direct.mean_only_annual, rel=1e-3)
    assert chained.observed_annual == pytest.approx(direct.observed_annual)
    assert stats.iqr(chained.totals) == pytest.approx(stats.iqr(direct.totals), rel=0.25)


def test_uncertain_rain_adds_loss_and_wetter_rain_adds_more(river_run, rain_run):
    options = DAILY.replace(series=300, threshold="99%").to_dict()
    baseline, table = raingate.compare_options(river_run, {"Wetter": {"rain_scale": 1.1}}, rain=rain_run, **options)
    assert baseline.expected_annual > 1.2 * baseline.mean_only_annual
    assert table.loc["Wetter", "benefit_q95"] < 0
    assert (
        raingate.loss(river_run, rain=rain_run, **options | {"series": 20}).totals.tolist()
        == baseline.totals[:20].tolist()
    )


def test_gaps_in_the_rain(river_run):
    rain = certain_rain(river_run)
    kept = np.setdiff1d(np.arange(len(rain)), [*range(500, 530), 1000, 1001])
    source = chain(river_run, rain.take(kept), Scenario(), None)
    assert source.prediction.index.equals(rain.index[530:])
    assert "have gaps" in source.notes[-1]
    with pytest.raises(InputError, match="at most 300 days in a row"):
        chain(river_run, rain.take(slice(300)), Scenario(), None)


def test_only_rain_can_drive_only_a_catchment(river_run, rain_run):
    with pytest.raises(InputError, match="needs rain in mm/day"):
        chain(river_run, replace(prediction_of(normal(900)), unit="°C"), Scenario(), None)
    with pytest.raises(InputError, match="needs a catchment run"):
        raingate.loss(rain_run, rain=river_run)
