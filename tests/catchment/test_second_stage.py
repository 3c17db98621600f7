import numpy as np
import pytest
from catchment_tools import GR4J_TRUTH, OFFSET, autoregressive, catchment, record_of
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.stats import norm

from raingate.catchment.ensemble import Ensemble
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.catchment.second_stage import SecondStage
from raingate.catchment.settings import CatchmentSettings

TRUTH = np.array([[*GR4J_TRUTH.values(), 0.1, 0.35]])
CLEAN = catchment(years=12, sigma=0.0).frame


def model_with_errors(phi, seed, **options):
    noise = autoregressive(len(CLEAN), phi, np.random.default_rng(seed))
    noisy = ((CLEAN["flow"] + OFFSET) ** 0.35 + 0.035 * noise) ** (1 / 0.35) - OFFSET
    settings = CatchmentSettings(experts=("gr4j",), likelihood="two-stage", offset=OFFSET, test_from="none")
    return CatchmentModel(record_of(CLEAN.assign(flow=noisy.clip(0))), settings.replace(**options))


def test_each_draw_gets_the_coefficients_that_fit_it_best():
    model = model_with_errors(0.5, 0)
    draws = np.repeat(TRUTH, 12, axis=0)
    draws[:, :5] *= np.random.default_rng(0).lognormal(0, 0.05, (12, 5))
    draws[-1, 4] *= 3  # far from the draws that set the start
    likelihood, days = Likelihood(model, first_stage=False), len(CLEAN) - 365

    def cost(coefficients, draw):
        return 1e-3 * coefficients @ coefficients - likelihood(np.hstack([draw, coefficients])[None])[0] / days

    for draw, mode in zip(draws[-4:], SecondStage(model, draws).modes[-4:], strict=True):
        assert cost(mode, draw) == pytest.approx(minimize(cost, np.zeros(5), (draw,)).fun, abs=5e-4)


@pytest.mark.parametrize(("phi", "autocorrelation"), [(0.0, "none"), (0.9, "scaled"), (0.9, "ar1")])
def test_the_stated_uncertainty_is_the_scatter_between_records(phi, autocorrelation):
    truth = np.column_stack([TRUTH, [phi]]) if autocorrelation == "ar1" else TRUTH
    stages = [SecondStage(model_with_errors(phi, seed, autocorrelation=autocorrelation), truth) for seed in range(40)]
    scatter = np.std([stage.modes[0] for stage in stages], axis=0, ddof=1)
    stated = np.sqrt(np.mean([stage.covariance().diagonal() for stage in stages], axis=0))
    np.testing.assert_allclose(stated, scatter, rtol=0.35)


def test_an_impossible_draw_does_not_spoil_the_others():
    model = model_with_errors(0.0, 0)
    modes = SecondStage(model, np.vstack([TRUTH * np.nan, TRUTH])).modes
    np.testing.assert_allclose(modes[1], SecondStage(model, TRUTH).modes[0])


def test_the_second_stage_follows_its_documented_equations():
    """On a river that runs dry, where the shift matters most."""
    frame = CLEAN.assign(flow=(CLEAN["flow"] - 0.3).clip(0))
    settings = CatchmentSettings(experts=("gr4j",), likelihood="two-stage", offset=0.2, test_from="none")
    level, growth, storm, shift, flood = coefficients = 0.3, -0.2, 0.15, -2.5, 0.4

    def g(q):
        return ((q + 0.2) ** 0.35 - 1) / 0.35

    observed = frame["flow"].to_numpy()[365:]
    flow = CLEAN["flow"].to_numpy()[365:]
    h = ((np.log(flow + 0.2) - np.log(observed + 0.2).mean()) / np.log(observed + 0.2).std()).clip(-3, 3)
    recent = np.sqrt(lfilter([0.5], [1, -0.5], frame["rain"]))[365:]
    r = np.minimum((recent - recent.mean()) / recent.std(), 3)
    spread = 0.1 * np.exp(level + growth * h + flood * np.maximum(h - 1.5, 0) + storm * r)
    errors = norm(g(flow) + shift * 0.1 * 0.2 / (flow + 0.2), spread)
    expected = np.where(observed > 0, errors.logpdf(g(observed)) - 0.65 * np.log(observed + 0.2), errors.logcdf(g(0)))

    model = CatchmentModel(record_of(frame), settings)
    row = np.array([[*TRUTH[0], *coefficients]])
    assert (observed == 0).mean() > 0.05
    np.testing.assert_allclose(Likelihood(model, first_stage=False).by_row(row)[0], expected, rtol=1e-7, atol=1e-7)
    np.testing.assert_allclose(Ensemble(model, row).predict().log_density()[365:], expected, rtol=1e-7, atol=1e-7)
