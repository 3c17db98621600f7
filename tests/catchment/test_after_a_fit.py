"""New forcing and GLUE."""

import numpy as np
import pandas as pd
import pytest
from catchment_tools import GR4J_TRUTH, catchment, in_lanes, record_of

import raingate
from raingate import InputError
from raingate.experts.table import EXPERTS

LONGER = catchment(years=5, phi=0.6).frame
FRAME = LONGER[:1461]


@pytest.fixture(scope="module")
def run():
    return raingate.fit(record_of(FRAME), experts="gr4j")


def test_forcing_that_follows_on_inherits_the_stores(run):
    later = run.predict(record_of(LONGER[1461:1500][["rain", "pet"]]))
    whole = run.predict(record_of(LONGER))
    np.testing.assert_allclose(later.mean(), whole.mean()[1461:1500], rtol=1e-12)
    assert set(later.period) == {"held-out"}
    np.testing.assert_allclose(whole.mean()[:1461], run.prediction.mean(), rtol=1e-12)
    assert list(whole.period[:1461]) == list(run.prediction.period)


def test_rain_alone_borrows_the_usual_pet(run):
    with_pet, without = (run.predict(record_of(LONGER[1461:][columns])) for columns in (["rain", "pet"], ["rain"]))
    np.testing.assert_allclose(without.mean(), with_pet.mean(), rtol=0.01)  # this PET repeats each year


def test_forcing_from_another_time_warms_up_on_its_own(run):
    future = LONGER.set_axis(LONGER.index + pd.Timedelta(days=30_000))
    assert list(run.predict(record_of(future)).period[364:366]) == ["warm-up", "held-out"]
    with pytest.raises(InputError, match="stores need 365"):
        run.predict(record_of(future[:100]))


def test_a_scenario_is_the_same_as_scaled_forcing_and_has_no_observations(run):
    scenario = run.predict(rain_scale=0.9, pet_scale=1.1)
    by_hand = run.predict(record_of(FRAME.assign(rain=0.9 * FRAME["rain"], pet=1.1 * FRAME["pet"])))
    np.testing.assert_allclose(scenario.mean(), by_hand.mean(), rtol=1e-12)
    assert scenario.mean().sum() < 0.9 * run.prediction.mean().sum()
    assert np.isnan(scenario.observed).all()
    with pytest.raises(InputError, match="factor from 0 to 10"):
        run.predict(rain_scale=-1)


def test_the_parameter_band_lies_inside_the_total_band(run):
    (low, high), (lowest, highest) = (
        run.prediction.parameter_quantiles([0.05, 0.95]),
        run.prediction.quantiles([0.05, 0.95]),
    )
    assert ((lowest < low) & (low < high) & (high < highest))[365:].all()


def test_glue_scores_each_set_by_its_efficiency(run):
    result = raingate.glue(run, samples=3000, threshold=0.6)
    best, fitting = result.samples.loc[result.samples["nse"].idxmax()], run.model.fitting
    flow = in_lanes(EXPERTS["gr4j"], best[list(GR4J_TRUTH)], FRAME["rain"], FRAME["pet"])[0, fitting, 0]
    observed = FRAME["flow"].to_numpy()[fitting]
    assert best["nse"] == pytest.approx(1 - np.mean((flow - observed) ** 2) / observed.var())
    assert result.summary()["behavioural"] == (result.samples["nse"] > 0.6).sum()
    assert raingate.glue(run, samples=3000, threshold=0.8).summary()["glue_width90"] < result.summary()["glue_width90"]
    with pytest.raises(InputError, match="Lower the threshold"):
        raingate.glue(run, samples=100, threshold=0.999)


def test_seeds_share_a_likelihood_weight(run):
    assert raingate.fit(run.record, run.settings, seed=7).sampling.weight == run.sampling.weight < 0.6
