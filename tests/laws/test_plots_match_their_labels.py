"""Each check on the error bars draws what its axes name. The model here is one standard deviation too high."""

import holoviews as hv
import numpy as np
import pytest
from prediction.examples import prediction_of
from scipy.special import ndtr, ndtri
from scipy.stats import norm

from raingate.likelihoods.transformed import Transformed
from raingate.prediction import diagnostics
from raingate_dashboard.plots import calibration, station
from raingate_dashboard.plots.units import Unit

DAYS = 6000
LAG_ONE = 0.6


@pytest.fixture(scope="module")
def too_high():
    """It says normal(11, 1) where the truth is normal(10, 1), with errors that linger."""
    errors = np.random.default_rng(0).standard_normal(DAYS)
    for day in range(1, DAYS):
        errors[day] = LAG_ONE * errors[day - 1] + np.sqrt(1 - LAG_ONE**2) * errors[day]
    return prediction_of(Transformed(np.full(DAYS, 11.0), np.ones(DAYS)), observed=10 + errors)


def drawn(figure, place, *fields):
    """The numbers that one of a figure's layers is drawn from."""
    return [list(figure)[place].dimension_values(field) for field in fields]


def labels(figure):
    plot = hv.render(figure)
    return plot.xaxis[0].axis_label.text, plot.yaxis[0].axis_label.text


def test_the_pit_quantile_plot_lies_above_the_diagonal(too_high):
    plot = calibration.pit_qq(diagnostics.pit_qq(too_high))
    probability, share_below = drawn(plot, -1, "x", "y")
    assert labels(plot) == ("Predicted probability", "Share of observations below")
    counted = (too_high.observed < 11 + ndtri(probability)[:, None]).mean(axis=1)
    np.testing.assert_allclose(share_below, counted, atol=0.002)
    assert np.interp(0.5, probability, share_below) == pytest.approx(ndtr(1), abs=0.03)


def test_the_pit_histogram_is_tall_on_the_left(too_high):
    left, height = drawn(calibration.pit_histogram(diagnostics.pit_histogram(too_high)), 0, "x", "y1")
    assert height[left < 0.5].sum() / height.sum() == pytest.approx(ndtr(1), abs=0.03)


def test_coverage_bars_show_the_share_inside_each_band(too_high):
    plot = calibration.coverage(diagnostics.coverage_by_season(too_high), "Months")
    for bars, level in zip(plot.traverse(specs=[hv.Rectangles]), (0.9, 0.5), strict=True):
        inside = bars.dimension_values("y1")
        assert bars.label == f"{level:.0%} band"
        assert inside.mean() == pytest.approx(np.diff(norm.cdf(norm.interval(level), loc=-1))[0], abs=0.03)


def test_the_duration_curve_shows_the_share_exceeded(too_high):
    plot = calibration.duration_curve(diagnostics.duration_curve(too_high), Unit.of(too_high))
    for place, centre in ((1, 11), (2, 10)):  # the median simulated curve, and the observed one
        exceeded, flow = drawn(plot, place, "x", "y")
        np.testing.assert_allclose(exceeded, ndtr(centre - flow), atol=0.03)


def test_the_correlation_of_errors_stands_at_its_lag(too_high):
    unbiased = prediction_of(Transformed(np.full(DAYS, 10.0), np.ones(DAYS)), observed=too_high.observed)
    left, correlation = drawn(calibration.autocorrelation(diagnostics.autocorrelation(unbiased), 1.0), 1, "x", "y1")
    np.testing.assert_allclose(correlation, LAG_ONE ** np.ceil(left), atol=0.06)


def test_the_reliability_plot_has_the_prediction_across(too_high):
    plot = station.reliability(diagnostics.reliability(too_high, 11.2))
    assert labels(plot) == ("Predicted chance", "How often it happened")
    np.testing.assert_allclose(np.ravel(drawn(plot, -1, "x", "y")), [ndtr(-0.2), ndtr(-1.2)], atol=0.03)
