import numpy as np
import pytest
from catchment_tools import catchment
from hypothesis import given, settings, strategies as st
from scipy import stats

from raingate import InputError
from raingate.catchment.model import CatchmentModel
from raingate.catchment.settings import CatchmentSettings
from raingate.experts.parameters import Prior

RECORD = catchment(years=3)


def draws(expert, **priors):
    model = CatchmentModel(RECORD, CatchmentSettings(experts=expert, priors=priors))
    values = model.prior.values(np.random.default_rng(0).standard_normal((5000, len(model.free))))
    return dict(zip(model.columns, values.T, strict=True))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("x1", "uniform(10, 50)", stats.uniform(10, 40)),
        ("x1", "LogUniform(10, 500)", stats.loguniform(10, 500)),
        ("x1", "lognormal(200, 0.5)", stats.lognorm(0.5, scale=200)),
        ("x2", "normal(-1, 2)", stats.norm(-1, 2)),
        ("x3", "normal(10, 20)", stats.truncnorm(-0.5, np.inf, 10, 20)),  # cut at the limit, zero
        ("x4", "lognormal(20, 1)", None),
    ],
)
def test_each_family_has_its_distribution(name, text, expected):
    cdf = expected.cdf if expected else lambda x: stats.norm.cdf(np.log(x / 20)) / stats.norm.cdf(np.log(30 / 20))
    assert stats.kstest(draws("gr4j", **{name: text})[name], cdf).pvalue > 0.01


@pytest.mark.parametrize("priors", [{}, {"c2": 30, "a2": 0.7}, {"c3": "normal(100, 80)", "c1": "lognormal(50, 2)"}])
def test_every_coordinate_maps_to_ordered_capacities_and_valid_shares(priors):
    """So no prior mass is lost, and evidence is comparable between numbers of stores."""
    values = draws("awbm4", **priors)
    assert (np.diff([values[f"c{i}"] for i in (1, 2, 3, 4)], axis=0) >= -1e-9).all()
    shares = np.array([values[f"a{i}"] for i in (1, 2, 3)])
    assert shares.min() >= 0
    assert shares.sum(axis=0).max() <= 1 + 1e-12
    for name, prior in priors.items():
        assert isinstance(prior, str) or (values[name] == prior).all()


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"c1": 300, "c2": 100}, "c1 must be below c2"),
        ({"a1": 0.7, "a2": 0.6}, "more than 1"),
        ({"bfi": 1.5}, "bfi can run from 0 to 1"),
        ({"bfi": "uniform(1, 0)"}, "above the first"),
        ({"c1": "loguniform(0, 5)"}, "above zero"),
        ({"c1": "uniform(0, inf)"}, "proper"),
        ({"c1": "nan"}, "proper"),
        ({"c1": "beta(1, 2)"}, "not a prior"),
        ({"x1": 5}, "no parameter 'x1'"),
    ],
)
def test_impossible_priors_are_explained(priors, message):
    with pytest.raises(InputError, match=message):
        draws("awbm", **priors)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.from_regex(r"(log)?(uniform|normal)?\(?[-0-9.e]{0,4},? ?[-0-9.e]{0,4}\)?", fullmatch=True) | st.text(max_size=12)
)
def test_any_text_is_a_prior_or_a_message(text):
    try:
        prior = Prior.parse(text)
    except InputError:
        return
    assert Prior.parse(str(prior)) == prior
