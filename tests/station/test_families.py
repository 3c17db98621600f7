import numpy as np
import pytest
from scipy import special, stats
from scipy.integrate import quad

from raingate.likelihoods.gamma import Gamma
from raingate.likelihoods.hurdle import Hurdle
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.piecewise import Piecewise
from raingate.likelihoods.warped import Warped
from raingate.station.forms import LIKELIHOODS, Form, find_resolution
from raingate.station.tail import Tail


def one(*values):
    return [np.array([value], float) for value in values]


KNOTS = np.array([[0.1], [0.4], [0.7], [0.95]]), np.array([[-1.0], [0.5], [1.0], [4.0]])
FAMILIES = {
    "gamma": Gamma(*one(0.7, 3)),
    "bernoulli-gamma": Hurdle(*one(0.4), Gamma(*one(2.5, 3))),
    "warped": Warped(*one(1, 2), 0.0, *one(0.6, 0.7)),
    "warped and positive": Warped(*one(-0.5, 1), 4.0, *one(-0.4, 1.3)),
    "straightened": Warped(*one(0.5, 1), 2.0),
    "gamma with a tail": Hurdle(*one(0.4), Tail(0.1, 1.2).joined_to(Gamma(*one(0.8, 3)))),
    "mixture with a tail": Tail(0.2, 0.9).joined_to(
        Mixture((Gamma(*one(2, 1)), Warped(*one(0.5, 1), 2.0)), np.array([0.3, 0.7]))
    ),
    "piecewise": Piecewise(*KNOTS),
    "censored piecewise": Piecewise(*KNOTS, censored=True),
    "censored in its tail": Piecewise(KNOTS[0], KNOTS[1] - 4.5, censored=True),
}


def joins(distribution):
    """Where a Pareto tail starts, at which the density steps."""
    return getattr(getattr(distribution, "amount", distribution), "threshold", [])


def integral(distribution, power, top=np.inf):
    """Of y^power × density, in pieces so that no narrow part is missed."""
    edges = np.unique(np.minimum(distribution.value(np.linspace(-7, 7, 15)[:, None]), top))
    edges = np.unique(np.r_[edges, np.r_[KNOTS[1][:, 0], joins(distribution)].clip(edges[0], edges[-1])])
    pieces = zip(edges[:-1], edges[1:], strict=True)  # noqa: RUF007
    total = sum(quad(lambda y: y**power * np.exp(distribution.log_density(np.array([y]))[0]), *p)[0] for p in pieces)
    return total + (np.exp(distribution.log_density(np.zeros(1))[0]) if distribution.mass_at_zero and not power else 0)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_density_cdf_and_mean_agree(family):
    assert integral(family, 0) == pytest.approx(1, abs=1e-6)
    assert integral(family, 0, top=1.7) == pytest.approx(family.cdf(np.array([1.7]))[0], abs=1e-6)
    assert integral(family, 1) == pytest.approx(family.mean()[0], rel=1e-3)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_value_inverts_score_far_into_the_tails(family):
    scores = np.linspace(-8, 12, 41)[:, None]
    values = family.value(scores)
    wet = values > 0 if family.mass_at_zero else np.isfinite(values)
    np.testing.assert_allclose(family.score(values)[wet], scores[wet], atol=1e-6)
    assert all(
        np.isnan(method(np.array([np.nan]))).all() for method in (family.score, family.value, family.log_density)
    )


@pytest.mark.parametrize("shape", [0.01, 0.3, 1.0, 4.0, 60.0, 3e3, 1e5])
def test_gamma_is_scipys(shape):
    gamma, scores = Gamma(*one(shape, 2)), np.linspace(-2.5 if shape < 0.1 else -9, 20, 60)[:, None]
    exact = stats.gamma(shape, scale=2)
    values = np.where(scores < 0, exact.ppf(special.ndtr(scores)), exact.isf(special.ndtr(-scores)))
    np.testing.assert_allclose(gamma.value(scores), values, rtol=1e-6)
    np.testing.assert_allclose(gamma.score(values), scores, atol=1e-6)
    assert gamma.value(np.array([[-np.inf], [np.inf]]))[:, 0].tolist() == [0, np.inf]
    assert gamma.score(np.array([[-1], [0], [np.inf]]))[:, 0].tolist() == [-np.inf, -np.inf, np.inf]


def test_a_narrow_gamma_is_the_saddlepoint_formula():
    """Which is good to 1e-9 at this shape, where SciPy's own lower tail is out by 2e-6."""
    shape, gaps = 1e6, np.linspace(-9e3, 2e4, 60)[:, None]
    root = np.sign(gaps) * np.sqrt(2 * (gaps - shape * np.log1p(gaps / shape)))
    scores, gamma = root + np.log(gaps / shape**0.5 / root) / root, Gamma(*one(shape, 1))
    np.testing.assert_allclose(gamma.score(shape + gaps), scores, atol=1e-7)
    np.testing.assert_allclose(gamma.value(scores), shape + gaps, rtol=1e-9)


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_every_form_integrates_to_one_and_cannot_spike(name):
    values = np.r_[np.zeros(10 * (name != "lognormal")), np.arange(1.0, 40)]
    form = Form.of(name, values, 5.0, 1.0, 2)
    outputs = np.random.default_rng(0).normal(0, 0.4, (form.outputs, 1))
    assert integral(form.distribution(outputs), 0) == pytest.approx(1, abs=1e-5)
    outputs[:], outputs[form.spreads] = 0, -30
    assert np.exp(form.distribution(outputs).log_density(np.linspace(0.01, 40, 4000)[:, None])).max() < 1.1


def test_resolution_is_found_only_in_rounded_values():
    values = np.random.default_rng(0).gamma(1, 5, 2000)
    assert [find_resolution(v) for v in (values, values.round(1), (values / 0.254).round() * 0.254)] == [0, 0.1, 0.254]
