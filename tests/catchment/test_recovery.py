"""Whole fits to flow whose truth is known."""

import numpy as np
import pytest
from catchment_tools import GR4J_TRUTH, OFFSET, catchment, in_lanes, record_of
from scipy import integrate, stats

import raingate
from raingate.catchment import criticism, storms, synthetic
from raingate.experts.table import EXPERTS
from raingate.numerics.program import Common, Varied

QUICK = {"autocorrelation": "none", "test_from": "none", "offset": OFFSET}


@pytest.fixture(scope="module")
def two_regimes():
    return raingate.fit(synthetic.two_regimes(), **synthetic.OPTIONS)


def test_the_two_regimes_parameters_are_recovered(two_regimes):
    table = two_regimes.parameters()
    assert two_regimes.converged
    assert table["truth"].notna().all()
    assert (abs(table["mean"] - table["truth"]) < 3.5 * table["sd"]).all()
    assert (table["sd"] < 0.2 * abs(table["truth"])).all()


def test_the_two_regimes_gate_is_recovered(two_regimes):
    assert abs(two_regimes.breakdown.gate[0] - synthetic.true_gate(two_regimes.record)).max() < 0.06
    assert two_regimes.test_scores["coverage90"] == pytest.approx(0.9, abs=0.03)


def test_independent_errors_keep_most_of_their_weight(two_regimes):
    assert two_regimes.sampling.weight > 0.6


def test_criticism_says_when_each_expert_speaks(two_regimes):
    gate = criticism.conditions(two_regimes).set_index(["condition", "expert"])["gate"].unstack()
    assert gate.loc["peaks"].iloc[0] > 0.7
    assert gate.loc["dry spells"].iloc[1] > 0.7
    assert any("s_max" in sentence for sentence in criticism.findings(two_regimes))


@pytest.mark.slow
def test_default_intervals_are_honest_under_persistent_errors():
    """benchmarks/catchment_checks.py runs many more replicates."""
    covered = {"scaled": [], "none": []}
    for seed in range(8):
        record = catchment(years=4, phi=0.8, seed=seed)
        for autocorrelation, hits in covered.items():
            table = raingate.fit(record, experts="gr4j", **QUICK | {"autocorrelation": autocorrelation}).parameters()
            hits += [table.q05[name] < value < table.q95[name] for name, value in GR4J_TRUTH.items()]
    assert 0.8 <= np.mean(covered["scaled"]) <= 0.97
    assert np.mean(covered["none"]) < 0.75


def test_autocorrelation_is_recovered():
    run = raingate.fit(catchment(phi=0.8), experts="gr4j", **QUICK | {"autocorrelation": "ar1"})
    assert run.posterior["phi"].mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.slow
def test_the_spread_of_storm_multipliers_is_recovered():
    def true_rain(rain, rng):
        numbers = storms.storm_numbers(rain)
        return rain * np.exp(0.25 * rng.standard_normal(numbers[-1] + 1))[numbers]

    record = catchment(years=8, sigma=0.08, true_rain=true_rain)
    run = raingate.fit(record, experts="gr4j", rain_error="infer", priors={"x4": 2.3}, **QUICK)
    assert run.posterior["rain.spread"].mean() == pytest.approx(0.25, abs=0.05)
    shares = criticism.band_shares(criticism.band_parts(run))
    assert shares["input"] > shares["residual"] > 0
    assert shares["input"] > shares["parameter"] > 0


def test_snow_is_switched_on_by_the_cold_and_pays():
    warm = catchment(years=4).frame
    temp = -10 * np.cos(2 * np.pi * warm.index.day_of_year / 365.25) + 4
    assert not raingate.Fit(record_of(warm.assign(temp=temp + 12)), raingate.CatchmentSettings()).settings.snow

    def melted(rain, _):
        pack, liquid = 0.0, []
        for fallen, degrees in zip(rain, temp, strict=True):
            pack += fallen * (degrees < 0)
            melt = min(pack, 3 * max(degrees, 0))
            pack -= melt
            liquid.append(fallen * (degrees >= 0) + melt)
        return liquid

    record = record_of(catchment(years=4, sigma=0.1, true_rain=melted).frame.assign(temp=temp))
    runs = [raingate.fit(record, experts="gr4j", autocorrelation="none", snow=snow) for snow in (None, False)]
    assert runs[0].test_scores["nse"] > 0.9 > runs[1].test_scores["nse"]


def proportional(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied):
    for day in range(len(pet)):
        flow[day] = 10.0 + p[0] * rain[day]
        soil[day] = routing[day] = 0.0


def test_a_users_linear_expert_has_the_conjugate_posterior_and_evidence(monkeypatch):
    monkeypatch.setitem(EXPERTS, "proportional", None)  # so that it is forgotten afterwards
    slope = raingate.Parameter("slope", "", "Share of rain", "normal(0.3, 0.1)", (-np.inf, np.inf))
    raingate.register(raingate.Expert("proportional", "Proportional", (slope,), proportional))
    frame = catchment(years=2).frame
    frame["flow"] = 10 + 0.4 * frame["rain"] + np.random.default_rng(0).standard_normal(len(frame))
    options = {name: value for name, value in QUICK.items() if name != "offset"}
    run = raingate.fit(record_of(frame), experts="proportional", likelihood="gaussian", priors={"sigma": 1}, **options)
    x, y = frame["rain"].to_numpy()[365:], frame["flow"].to_numpy()[365:] - 10
    precision = x @ x + 100
    assert run.posterior["slope"].mean() == pytest.approx((x @ y + 30) / precision, abs=0.1 / np.sqrt(precision))
    assert run.posterior["slope"].std() == pytest.approx(precision**-0.5, rel=0.05)
    exact = stats.multivariate_normal(0.3 * x, np.eye(len(x)) + 0.01 * np.outer(x, x)).logpdf(y)
    assert run.evidence.log_evidence == pytest.approx(exact, abs=4 * run.evidence.standard_error + 0.005)


def test_evidence_matches_quadrature_with_a_bounded_prior():
    record = catchment(years=2)
    run = raingate.fit(record, experts="gr4j", priors=GR4J_TRUTH | {"sigma": "loguniform(0.1, 1)"}, **QUICK)
    observed = record.frame["flow"].to_numpy()[365:] + OFFSET
    flow = in_lanes(EXPERTS["gr4j"], list(GR4J_TRUTH.values()), record.frame["rain"], record.frame["pet"])[0, 365:, 0]
    errors, peak = (observed**0.2 - (flow + OFFSET) ** 0.2) / 0.2, run.log_likelihood.max()

    def density(sigma):
        log_likelihood = stats.norm.logpdf(errors, scale=sigma).sum() - 0.8 * np.log(observed).sum()
        return np.exp(log_likelihood - peak) * stats.loguniform.pdf(sigma, 0.1, 1)

    exact = peak + np.log(integrate.quad(density, 0.1, 1, points=[0.25])[0])
    assert run.evidence.log_evidence == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize("flood", [0.0, -0.8])
def test_the_second_stage_finds_a_spread_that_grows_with_flow(flood):
    frame = catchment(years=6, sigma=0.0).frame
    height = np.log(frame["flow"] + OFFSET)
    height = ((height - height.mean()) / height.std()).clip(-3, 3)
    spread = 0.1 * np.exp(0.5 * height + flood * (height - 1.5).clip(0))
    noisy = (frame["flow"] + OFFSET) ** 0.35 + 0.35 * spread * np.random.default_rng(1).standard_normal(len(frame))
    record = record_of(frame.assign(flow=noisy ** (1 / 0.35) - OFFSET))
    run = raingate.fit(record, experts="gr4j", likelihood="two-stage", **QUICK)
    found = run.ensemble.coefficients.mean()
    assert found["growth"] == pytest.approx(0.5, abs=0.07)
    assert found["flood"] == pytest.approx(flood, abs=0.3)  # few days are floods
    assert found["storm"] == pytest.approx(0, abs=0.07)


def test_a_prior_that_is_too_narrow_is_noticed():
    run = raingate.fit(catchment(years=3), experts="gr4j", priors={"x4": "uniform(0.5, 1.8)"}, **QUICK)
    assert [notice.split(" end")[0] for notice in run.notices()] == ["x4 piles up at the upper"]


@pytest.mark.slow
def test_the_study_picks_the_true_structure():
    """Among the study's models with one or two stores; the benchmark runs all sixteen."""
    from catchment_tools import autoregressive

    frame = catchment(years=4).frame
    flow = in_lanes(EXPERTS["awbm2"], [0.5, 0.97, 0.4, 15, 180, 0.4], frame["rain"], frame["pet"])[0, :, 0]
    noisy = flow + (0.03 + 0.15 * flow) * autoregressive(len(flow), 0.6, np.random.default_rng(5))
    record = record_of(frame.assign(flow=np.maximum(noisy, 0)))
    models = {name: settings for name, settings in raingate.study_settings().items() if name[0] in "12"}
    table = raingate.compare({name: raingate.fit(record, settings) for name, settings in models.items()}).table
    assert table.set_index("run")["weight"]["2 stores, heteroscedastic, AR(1)"] > 0.99
