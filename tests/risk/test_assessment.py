"""The Monte Carlo figures, against closed forms and plain calculations."""

from dataclasses import replace

import numpy as np
import pytest
from prediction.examples import correlated_scores, normal, prediction_of, rain
from risk.plain import event_losses
from scipy import stats

import raingate
from raingate.data.periods import FITTING, HELD_OUT
from raingate.errors import InputError
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.threads import limit_threads
from raingate.risk import wording
from raingate.risk.assessment import assess, refine
from raingate.risk.settings import LossSettings
from raingate.risk.subject import Subject

DAYS, MEMORIES = 1461, ((0.5, 2.0), (0.05, 200.0))
RAIN = rain(DAYS)
OBSERVED = RAIN.value(correlated_scores(np.arange(DAYS), MEMORIES, np.random.default_rng(0))[0])
PREDICTION = prediction_of(RAIN, rain(DAYS, scale=1.1), observed=OBSERVED, memories=MEMORIES)
DAILY = {"window": 1, "every_day": True}


@pytest.mark.parametrize("threshold", [0, 20, 60, 85], ids=["any rain", "common", "rare", "far tail"])
def test_expected_daily_excess_of_bernoulli_gamma(threshold):
    shape, scale = RAIN.amount.shape, RAIN.amount.scale
    above = stats.gamma.sf(threshold, shape, scale=scale)
    excess = shape * scale * stats.gamma.sf(threshold, shape + 1, scale=scale) - threshold * above
    exact = 365.25 * np.mean(RAIN.wet * (above + 0.05 * excess))
    series = 100_000 if threshold > 50 else 10_000
    result = raingate.loss(
        prediction_of(RAIN, memories=MEMORIES), threshold=threshold, fixed=1, rate=0.05, series=series, **DAILY
    )
    assert abs(result.expected_annual - exact) < 3.5 * result.expected_annual_se < 0.2 * exact


def test_the_tail_is_not_cut():
    """One day in 300,000 is beyond 4.5, and the excess of a log-normal there is in closed form."""
    member, level = Transformed(np.zeros(DAYS), np.ones(DAYS), 0.0), np.exp(4.5)
    exact = 365.25 * (np.exp(0.5) * stats.norm.sf(3.5) - level * stats.norm.sf(4.5))
    result = raingate.loss(prediction_of(member), threshold=level, rate=1, series=300_000, **DAILY)
    assert abs(result.expected_annual - exact) < 3 * result.expected_annual_se < 0.15 * exact


def test_yearly_distribution_of_independent_days():
    chance, options = 0.004, {"threshold": stats.norm.isf(0.004), "series": 40_000, **DAILY}
    counts, exact = raingate.loss(prediction_of(normal(DAYS)), fixed=1, **options), stats.binom(365, chance)
    assert counts.chance_of_no_loss == pytest.approx(exact.pmf(0), abs=0.005)
    assert counts.annual.quantile(np.array([0.5, 0.9, 0.99])).tolist() == exact.ppf([0.5, 0.9, 0.99]).tolist()
    assert counts.annual.tail_mean(0.95) == pytest.approx(exact.ppf(np.linspace(0.95, 1, 5000)[:-1]).mean(), rel=0.015)
    assert counts.expected_annual_se == pytest.approx(exact.std() / np.sqrt(4 * 40_000), rel=0.03)
    assert counts.events_per_year == pytest.approx(counts.expected_annual)

    table = raingate.loss(prediction_of(normal(DAYS)), rate=1, **options).exceedance([2, 10, 100, 10**6])
    levels = stats.norm.ppf((1 - table["chance"]) ** (1 / 365.25))
    np.testing.assert_allclose(table["largest"] + options["threshold"], levels, atol=0.015)
    assert table["beyond_record"].tolist() == [False, True, True]


@pytest.mark.parametrize("threshold", [40, 110])
def test_each_series_is_the_plain_rule_on_that_draw(threshold):
    def plain(values):
        return sum(event_losses(values, threshold, lambda excess: 1 + 0.05 * excess, 3))

    result = raingate.loss(PREDICTION, threshold=threshold, fixed=1, rate=0.05, series=600, seed=4)
    totals = np.array([plain(draw) for draw in PREDICTION.draws(600, 4)])
    np.testing.assert_allclose(result.totals, totals, rtol=1e-4)
    assert totals.any()
    assert result.observed_annual == pytest.approx(plain(OBSERVED) / 4)
    assert result.mean_only.total == pytest.approx(plain(PREDICTION.mean()))
    assert result.observed_rank == pytest.approx(stats.percentileofscore(totals, plain(OBSERVED), "mean") / 100)


def test_persistent_windows_agree_with_numpys_own_random_numbers():
    member = Transformed(np.zeros(DAYS), np.full(DAYS, 0.8), 0.0)
    draws = member.value(correlated_scores(np.arange(DAYS), MEMORIES, np.random.default_rng(1), 1500))
    totals = np.array([sum(event_losses(draw, 14, float, 3)) for draw in draws])
    options = {"threshold": 14, "rate": 1, "series": 10_000}
    found = raingate.loss(prediction_of(member, memories=MEMORIES), **options).totals
    assert stats.ks_2samp(found, totals).pvalue > 0.01
    independent = raingate.loss(prediction_of(member, memories=MEMORIES), persistence=False, **options).totals
    assert independent.mean() < 0.7 * totals.mean()


def test_missing_observations_are_left_out_of_the_simulated_side_too():
    wet_half = np.repeat([0.0, 100.0], 400)
    prediction = prediction_of(Transformed(wet_half, np.ones(800)), observed=np.where(wet_half, np.nan, 0.0))
    assert raingate.loss(prediction, threshold=50, series=50).expected_annual == 0
    everything = raingate.loss(prediction, threshold=50, series=50, match_observed=False)
    assert everything.expected_annual > 0
    assert everything.observed_annual is None


def test_a_percentile_is_of_the_fitting_period():
    prediction = replace(PREDICTION, period=np.where(np.arange(DAYS) < 1000, FITTING, HELD_OUT))
    expected = np.percentile(np.convolve(OBSERVED[:1000], np.ones(3), "valid"), 95)
    assert raingate.loss(prediction, threshold="95%", start="2003-01-01", series=2).threshold == pytest.approx(expected)


def test_the_answer_is_the_same_however_it_is_reached():
    settings = LossSettings(threshold=40, fixed=1, rate=0.05, series=20_000)
    with limit_threads(1):
        at_once = assess(Subject(PREDICTION).source(settings), settings)
    with limit_threads(3):
        *early, last = refine(Subject(PREDICTION).source(settings), settings)
    assert last.summary() | {"seconds": 0} == at_once.summary() | {"seconds": 0}
    assert not early[0].finished
    assert abs(early[0].expected_annual - last.expected_annual) < 4 * early[0].expected_annual_se


def test_parameter_range_spans_the_members():
    low, high = (raingate.loss(prediction_of(rain(DAYS, scale=s)), threshold=40, rate=1, series=5000) for s in (1, 1.3))
    both = raingate.loss(prediction_of(rain(DAYS), rain(DAYS, scale=1.3)), threshold=40, rate=1, series=10_000)
    ends = [result.exceedance([10])["annual"].item() for result in (low, high)]
    assert both.exceedance([10])[["annual_q05", "annual_q95"]].to_numpy()[0] == pytest.approx(ends, rel=0.03)


def test_a_first_answer_from_a_few_members_leaves_the_last_unchanged():
    prediction = prediction_of(*(rain(8000, scale=1 + k / 100) for k in range(12)))
    settings = LossSettings(threshold=40, rate=1, series=4000)
    source = Subject(prediction).source(settings)
    answers = refine(source, settings)
    first = next(answers)
    assert source.generator.untabulated_rows == 12 * 8000 and not first.finished
    *_, last = answers
    assert last.expected_annual == raingate.loss(prediction, **settings.to_dict()).expected_annual
    assert first.expected_annual == pytest.approx(last.expected_annual, rel=0.1)


@pytest.mark.parametrize("discount", [0, 3.5, 10])
def test_capital_becomes_the_yearly_cost_with_the_same_present_value(discount):
    levee = {"threshold": 45, "capital": 1000, "life": 30, "discount": discount, "cost": 7}
    _, table = raingate.compare_options(PREDICTION, {"Levee": levee}, threshold=40, series=10)
    payment = table.loc["Levee", "cost"] - 7
    assert sum(payment / (1 + discount / 100) ** year for year in range(1, 31)) == pytest.approx(1000)


def test_an_option_s_threshold_is_in_the_baseline_s_unit():
    river = prediction_of(rain(DAYS), is_flow=True, area=10.0)
    discharges, depths = (
        raingate.compare_options(river, {"Levee": {"threshold": higher}}, window=1, threshold=now, series=200)[1]
        for now, higher in (("200 ML/d", 300), (20, 30))
    )
    assert discharges.loc["Levee", "benefit"] == pytest.approx(depths.loc["Levee", "benefit"]) != 0


def test_options_share_random_numbers():
    options = {"threshold": 40, "fixed": 1, "rate": 0.05, "series": 4000}
    alternatives = {"Same": {}, "Levee": {"threshold": 41, "cost": 0.1}, "Wetter": {"rain_scale": 1.1}}
    baseline, table = raingate.compare_options(PREDICTION, alternatives, **options)
    assert table.loc["Same", ["benefit", "benefit_se"]].tolist() == [0, 0]
    levee = table.loc["Levee"]
    assert levee["benefit"] == pytest.approx(baseline.expected_annual - levee["expected_annual"])
    assert levee["benefit_se"] < baseline.expected_annual_se / 4
    assert 0 <= levee["benefit_q05"] < levee["benefit"] < levee["benefit_q95"]
    assert levee["benefit_cost_ratio"] == pytest.approx(levee["benefit"] / 0.1)
    wetter = prediction_of(rain(DAYS, scale=1.1), rain(DAYS, scale=1.21), memories=MEMORIES)
    assert table.loc["Wetter", "expected_annual"] == pytest.approx(
        raingate.loss(wetter, **options).expected_annual, rel=1e-3
    )
    assert wording.option_sentence("Wetter", table.loc["Wetter"], "£").startswith("Wetter adds £")
    with pytest.raises(InputError, match="seed"):
        raingate.compare_options(PREDICTION, {"Other": {"seed": 1}}, **options)


def test_a_low_threshold_of_zero_is_not_passed_off_as_no_risk():
    with pytest.raises(InputError, match="cannot fall below zero"):
        raingate.loss(PREDICTION, below=True)


def test_short_and_lossless_periods_say_so():
    short = raingate.loss(PREDICTION.take(slice(100)), threshold=20, series=100)
    assert short.exceedance()["beyond_record"].all()
    assert "each season (3 January to 9 April)" in wording.headlines(short)[1]
    assert short.expected_annual == pytest.approx(short.totals.mean())
    none = raingate.loss(PREDICTION, threshold=1e5, series=100)
    assert wording.headlines(none)[1] == "No loss is expected."


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        (1_254_000, "£", "£1.25 million"),
        (999_999, "$", "$1 million"),
        (-12_345, "EUR", "−12,300 EUR"),
        (0.04567, "", "0.0457"),
        (3.6, "£", "£3.60"),
    ],
)
def test_money(amount, currency, text):
    assert wording.money(amount, currency) == text
