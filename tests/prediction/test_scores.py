import numpy as np
import pytest
import scoringrules
from prediction.examples import flow, normal, prediction_of, rain
from scipy import stats

from raingate.data.periods import FITTING, WARM_UP
from raingate.errors import InputError
from raingate.likelihoods.gamma import Gamma
from raingate.likelihoods.transformed import Transformed
from raingate.prediction import diagnostics
from raingate.prediction.change import mean_change
from raingate.prediction.prediction import combine

SIZE = 400
rng = np.random.default_rng(0)
MEAN, SD, NOISE = rng.normal(0, 1, SIZE), rng.uniform(0.2, 1.0, SIZE), 1.5 * rng.standard_normal(SIZE)


def sampled(member, seed=0):
    return member.value(np.random.default_rng(seed).standard_normal(len(member.mean())))


@pytest.mark.parametrize(
    ("member", "exact"),
    [
        (Transformed(MEAN, SD), lambda y: scoringrules.crps_normal(y, MEAN, SD)),
        (Transformed(MEAN, SD, 0.0), lambda y: scoringrules.crps_lognormal(y, MEAN, SD)),
        (Transformed(MEAN, SD, dof=4), lambda y: scoringrules.crps_t(y, 4.0, MEAN, SD)),
        (Transformed(MEAN, SD, censored=True), lambda y: scoringrules.crps_cnormal(y, MEAN, SD, lower=0.0)),
        (Gamma(3 * SD, np.exp(MEAN)), lambda y: scoringrules.crps_gamma(y, 3 * SD, scale=np.exp(MEAN))),
    ],
    ids=["normal", "lognormal", "student", "censored", "gamma"],
)
def test_crps_matches_closed_forms(member, exact):
    observed = member.value(NOISE)
    found = prediction_of(member, observed=observed).crps()
    assert found.mean() == pytest.approx(exact(observed).mean(), rel=1e-3)
    np.testing.assert_allclose(found, exact(observed), rtol=0.01, atol=1e-3)


def test_crps_of_a_pool_and_of_a_wild_observation():
    means, sds, weights = np.c_[MEAN, 3 - MEAN, MEAN + 0.2], np.c_[SD, SD[::-1], 2 * SD], np.array([0.5, 0.3, 0.2])
    observed = np.r_[NOISE[2:], -60, 90]
    pool = prediction_of(*map(Transformed, means.T, sds.T), observed=observed, weights=weights)
    exact = scoringrules.crps_mixnorm(observed, means, sds, np.tile(weights, (SIZE, 1)))
    assert pool.crps().mean() == pytest.approx(exact.mean(), rel=1e-3)
    np.testing.assert_allclose(pool.crps()[-2:], exact[-2:], rtol=1e-3)


@pytest.mark.parametrize("member", [flow(60), flow(60, apart=3), rain(60)], ids=["flow", "two modes", "rain"])
def test_crps_with_a_mass_at_zero_is_the_integral_that_defines_it(member):
    observed, grid = sampled(member), (np.arange(3000)[:, None] + 0.5) / 3000
    reach = member.value(np.full(60, 5.0))
    below = observed * np.mean(member.cdf(grid**2 * observed) ** 2 * 2 * grid, axis=0)
    above = reach * np.mean((1 - member.cdf(observed + grid**2 * reach)) ** 2 * 2 * grid, axis=0)
    assert prediction_of(member, observed=observed).crps().mean() == pytest.approx((below + above).mean(), rel=1.5e-3)


def test_scores_skip_warm_up_missing_and_unpredicted_rows():
    observed = np.array([99.0, 1, 2, np.nan, 4, 7, 5])
    means = np.array([0.0, 1.5, 2, 3, 3, np.nan, 9])
    period = np.array([WARM_UP] + [FITTING] * 6, object)
    scores = prediction_of(Transformed(means, np.ones(7)), observed=observed, period=period).scores()
    y, m = observed[[1, 2, 4, 6]], means[[1, 2, 4, 6]]
    distance = np.array([np.corrcoef(y, m)[0, 1], m.std() / y.std(), m.sum() / y.sum()]) - 1
    expected = {"n": 4, "nlpd": -stats.norm.logpdf(y, m).mean(), "coverage50": 0.5, "coverage90": 0.75}
    expected |= {
        "nse": 1 - 17.25 / 10,
        "nmse": 17.25 / 10,
        "kge": 1 - np.linalg.norm(distance),
        "volume_bias": 3.5 / 12,
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    with pytest.raises(InputError, match="no observations"):
        prediction_of(normal(5)).scores()


def test_coverage_of_dry_days():
    member = rain(20_000)
    plain = prediction_of(member, observed=sampled(member))
    low, high = plain.quantiles([0.05, 0.95])
    np.testing.assert_array_equal(plain.covered(0.9)[0], (low <= plain.observed) & (plain.observed <= high))
    split = prediction_of(member, observed=plain.observed, split_ties=True)
    assert split.covered(0.5, 0.9).mean(axis=1) == pytest.approx([0.5, 0.9], abs=0.01)
    assert plain.covered(0.9).mean() > 0.94


def test_combined_predictions_mix_their_densities():
    first, second = (prediction_of(normal(9, m), normal(9, m + 1), observed=np.linspace(-2, 6, 9)) for m in (0, 4))
    pooled = combine([first, second], [3, 1])
    np.testing.assert_allclose(
        np.exp(pooled.log_density()), 0.75 * np.exp(first.log_density()) + 0.25 * np.exp(second.log_density())
    )
    np.testing.assert_allclose(pooled.parameter_quantiles([0.1, 0.6, 0.95])[:, 0], [0, 1, 5])
    with pytest.raises(InputError, match="same rows"):
        combine([first, second.take(slice(1, None))], [1, 1])


def test_diagnostics_pass_the_true_model_and_catch_a_wrong_one():
    member = rain(8000)
    observed = sampled(member)
    true, wrong = (prediction_of(m, observed=observed, split_ties=True) for m in (member, rain(8000, scale=0.5)))
    assert stats.kstest(true.pit(), "uniform").pvalue > 0.01 > stats.kstest(wrong.pit(), "uniform").pvalue

    def errors(prediction):
        qq, curve = (
            diagnostics.pit_qq(prediction),
            diagnostics.duration_curve(prediction).query("0.01 < exceeded < 0.4"),
        )
        reliability = diagnostics.reliability(prediction, 5.0).query("n > 300")
        return np.array(
            [
                np.abs(diagnostics.pit_histogram(prediction)["density"] - 1).max() / 0.2,
                np.abs(qq["pit"] - qq["uniform"]).max() / 0.02,
                np.abs(diagnostics.coverage_by_range(prediction)["coverage90"] - 0.9).max() / 0.04,
                np.abs(diagnostics.coverage_by_season(prediction)["coverage90"] - 0.9).max() / 0.02,
                np.abs(curve["observed"] / curve["q50"] - 1).max() / 0.1,
                np.abs(reliability["observed"] - reliability["forecast"]).max() / 0.05,
                abs(diagnostics.total_coverage(prediction) - 0.9) / 0.06,
            ]
        )

    assert (errors(true) < 1).all()
    assert (errors(wrong) > 1).all()


def test_flow_in_another_unit_keeps_its_probabilities():
    member = Transformed(np.zeros(3), np.ones(3), censored=True)
    river = prediction_of(member, observed=[0, 1, np.nan], is_flow=True, area=10.0)
    scaled = prediction_of(Transformed(np.zeros(3), np.full(3, 10.0), censored=True), observed=[0, 10, np.nan])
    table = river.to_frame(2, flow_unit="ML/d")
    assert (table.pop("unit") == "ML/day").all()
    np.testing.assert_allclose(table, scaled.to_frame(2), rtol=1e-5, atol=1e-5)
    with pytest.raises(InputError, match="needs the catchment's area"):
        prediction_of(member, is_flow=True).to_frame(flow_unit="m3/s")


def test_a_change_in_the_mean_pairs_each_member_with_itself():
    before = prediction_of(*(rain(50, scale=size) for size in (1, 100)))
    change = mean_change(prediction_of(rain(50, scale=0.7), rain(50, scale=90)), before)
    assert (change.size, change.low, change.high) == pytest.approx((90.7 / 101 - 1, -0.3, -0.1))
    assert str(mean_change(prediction_of(normal(5, 1.5)), prediction_of(normal(5, -1)))) == "+2.5"
