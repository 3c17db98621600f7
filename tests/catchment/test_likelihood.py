"""The vectorised likelihood, against SciPy and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from catchment_tools import catchment, in_lanes, record_of
from scipy import integrate, special, stats

from raingate.catchment.ensemble import Ensemble
from raingate.catchment.error_models import ERROR_MODELS
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.catchment.settings import CatchmentSettings
from raingate.likelihoods.transformed import Transformed

WHOLE = catchment(years=2).frame
GAPPY = WHOLE.assign(flow=WHOLE["flow"].mask(np.random.default_rng(0).random(len(WHOLE)) < 0.2))
DRY = GAPPY.assign(flow=GAPPY["flow"].mask(GAPPY["flow"] < GAPPY["flow"].quantile(0.3), 0.0))
SCALES = {"sigma": "loguniform(0.7, 2)"}


def model_and_values(frame, count=3, **options):
    model = CatchmentModel(record_of(frame), CatchmentSettings(**{"test_from": "none", "priors": SCALES} | options))
    return model, model.prior.values(0.7 * np.random.default_rng(1).standard_normal((count, len(model.free))))


def plain_expert(model, row, k):
    """Each day's log density and CDF under one expert."""
    own = {
        u.parameter.name: v
        for u, v in zip(model.parameters, row, strict=True)
        if u.owner in ("", model.expert_owner(k))
    }
    expert, observed = model.experts[k], model.forcing.flow
    flow = in_lanes(expert, [own[p.name] for p in expert.parameters], model.forcing.precip, model.forcing.pet)[0, :, 0]
    exponent = own.get("exponent", 0.0 if model.errors.name == "log" else 1.0)
    noise = stats.t(own["dof"]) if "dof" in own else stats.norm
    scale = own["sigma"] + own.get("growth", 0) * flow
    z = (special.boxcox(observed + model.offset, exponent) - special.boxcox(flow + model.offset, exponent)) / scale
    density = noise.logpdf(z) - np.log(scale) + (exponent - 1) * np.log(observed + model.offset)
    return np.where(observed == 0, noise.logcdf(z), density), noise.cdf(z)


def plain_mixture(model, row):
    """For gates on rain3 alone."""
    recent, level = np.zeros(len(model.forcing.precip)), 0.0
    for day, rain in enumerate(model.forcing.precip):
        level += (rain - level) / 3
        recent[day] = np.sqrt(level)
    recent = (recent - recent[365:].mean()) / recent[365:].std()
    owners = [model.gate_owner(i) for i in range(len(model.contrasts))]
    logits = [row[model.columns[f"{o}.intercept"]] + row[model.columns[f"{o}.rain3"]] * recent for o in owners]
    chances = [special.expit(logit) for logit in logits]
    if len(model.experts) == 2:
        gate = [chances[0], 1 - chances[0]]
    elif model.settings.hierarchy:
        second = [chances[2], 1 - chances[2]] if len(model.experts) == 4 else [1]
        gate = [chances[0] * chances[1], chances[0] * (1 - chances[1]), *((1 - chances[0]) * c for c in second)]
    else:
        gate = special.softmax(logits, axis=0)
    densities, cdfs = zip(*(plain_expert(model, row, k) for k in range(len(gate))), strict=True)
    return special.logsumexp(densities, b=np.array(gate), axis=0), (np.array(gate) * cdfs).sum(axis=0)


@pytest.mark.parametrize("name", ERROR_MODELS)
def test_each_error_model_with_gaps_and_dry_days(name):
    model, values = model_and_values(DRY, experts="gr4j", likelihood=name)
    expected = [np.nansum(plain_expert(model, row, 0)[0][365:]) for row in values]
    np.testing.assert_allclose(Likelihood(model)(values), expected, rtol=1e-4 if name == "student-t" else 1e-10)


@pytest.mark.parametrize(("experts", "hierarchy"), [(2, False), (3, False), (4, False), (3, True), (4, True)])
def test_mixtures(experts, hierarchy):
    names = ("awbm", "gr4j", "simple-awbm", "topmodel")[:experts]
    model, values = model_and_values(DRY, experts=names, gate="rain3", hierarchy=hierarchy)
    expected = [np.nansum(plain_mixture(model, row)[0][365:]) for row in values]
    np.testing.assert_allclose(Likelihood(model)(values), expected, rtol=1e-10)


@pytest.mark.parametrize("experts", ["gr4j", "gr4j,awbm"])
def test_autoregression_is_a_multivariate_normal_across_gaps(experts):
    model, values = model_and_values(GAPPY, experts=experts, gate="rain3", autocorrelation="ar1")
    days = 365 + np.flatnonzero(GAPPY["flow"].notna()[365:])
    for row, found in zip(values, Likelihood(model)(values), strict=True):
        density, cdf = plain_mixture(model, row) if "," in experts else plain_expert(model, row, 0)
        scores, correlation = special.ndtri(cdf[days]), row[model.columns["phi"]] ** abs(np.subtract.outer(days, days))
        copula = stats.multivariate_normal(cov=correlation).logpdf(scores) - stats.norm.logpdf(scores).sum()
        assert found == pytest.approx(density[days].sum() + copula, rel=1e-6)


def test_a_dry_day_under_autoregression_is_close_to_its_integral():
    frame = WHOLE.copy()
    frame.iloc[500, frame.columns.get_loc("flow")] = 0.0
    options = {"experts": "gr4j", "likelihood": "gaussian", "autocorrelation": "ar1", "offset": 0.02}
    model, values = model_and_values(frame, 1, **options)
    censored = Likelihood(model)(values)[0]
    gappy = frame.assign(flow=frame["flow"].mask(frame.index == frame.index[500]))
    skipped = Likelihood(model_and_values(gappy, 1, **options)[0])(values)[0]
    before, limit, after = special.ndtri(plain_expert(model, values[0], 0)[1][499:502])
    phi = values[0, model.columns["phi"]]
    between = stats.norm(phi * (before + after) / (1 + phi**2), np.sqrt((1 - phi**2) / (1 + phi**2)))
    assert censored - skipped == pytest.approx(between.logcdf(limit), abs=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {
            "experts": "gr4j,awbm",
            "gate": "season,rain15,storage,storage-change,flow,pet",
            "likelihood": "boxcox-fitted",
        },
        {"experts": "gr4j", "rain_error": "0.3"},
        {"experts": "topmodel", "snow": True, "likelihood": "heteroscedastic"},
    ],
)
def test_predictions_have_the_density_that_was_fitted(options):
    model, values = model_and_values(DRY.assign(temp=8 * np.sin(np.arange(len(DRY)) / 58)), 1, **options)
    predicted = np.nansum(Ensemble(model, values).predict().log_density()[365:])
    assert predicted == pytest.approx(Likelihood(model)(values)[0], rel=1e-9)


def test_held_out_days_touch_nothing():
    options = {
        "experts": "gr4j,awbm",
        "gate": "rain15,storage,pet",
        "test_from": "2001-10-01",
        "likelihood": "two-stage",
    }
    changed = WHOLE.copy()
    changed.loc["2001-10-01":] *= 7
    (one, values), (other, _) = model_and_values(WHOLE, **options), model_and_values(changed, **options)
    np.testing.assert_array_equal(Likelihood(one)(values), Likelihood(other)(values))
    np.testing.assert_array_equal(Ensemble(one, values).rows, Ensemble(other, values).rows)


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"experts": "gr4j,gr4j", "gate": "rain3,storage"}, 2),
        ({"experts": "gr4j,awbm"}, 1),
        ({"experts": "gr4j,gr4j", "priors": {"expert1.x1": "uniform(10, 100)"}}, 1),
        ({"experts": "gr4j,gr4j", "priors": {"expert1.x1": "100"}}, 1),
        ({"experts": "gr4j,gr4j", "priors": {"gate.rain3": "normal(1, 1)"}}, 1),
        ({"experts": "gr4j,gr4j,gr4j"}, 6),
        ({"experts": "gr4j,awbm,gr4j", "hierarchy": True}, 1),
        ({"experts": "gr4j,gr4j,gr4j", "hierarchy": True}, 2),
        ({"experts": "gr4j,gr4j,gr4j,gr4j", "hierarchy": True}, 8),
        ({"experts": "gr4j,awbm,awbm,gr4j", "hierarchy": True}, 2),
    ],
)
def test_relabellings_are_counted_and_change_nothing(options, count):
    model, _ = model_and_values(WHOLE, **options)
    images = model.symmetries.images(np.random.default_rng(2).standard_normal((1, len(model.free))))[0]
    found = Likelihood(model).target().log_likelihood(images)
    assert len(images) == count
    np.testing.assert_allclose(found, found[0], rtol=1e-10)


@pytest.mark.parametrize(("exponent", "dof"), [(1.0, np.inf), (1.0, 5.0), (0.2, np.inf), (0.35, np.inf), (0.0, np.inf)])
def test_the_family_integrates_to_one_and_to_its_mean(exponent, dof):
    family = Transformed(np.array([-0.3]), np.array([0.8]), exponent, 0.3, censored=True, dof=dof)

    def moment(power):
        return integrate.quad(lambda y: y**power * np.exp(family.log_density(np.array([y]))[0]), 0, np.inf)[0]

    assert moment(0) + np.exp(family.log_density(np.zeros(1))[0]) == pytest.approx(1, abs=1e-7)
    assert family.mean()[0] == pytest.approx(moment(1), rel=1e-6)
    scores = np.array([[0.8], [2.0], [6.0]])
    np.testing.assert_allclose(family.score(family.value(scores)), scores, rtol=1e-8)
    assert np.isnan(replace(family, location=np.array([np.nan])).mean()).all()
