"""Baselines, exports, and predictions made elsewhere."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import raingate
from raingate.station.export import FORMATS, as_gaussian


def test_gaussian_baselines_have_their_closed_forms(quick, weather):
    run = quick(weather, target="humidity", likelihood="gaussian")
    fitted, tested = (run.prediction.during(period).observed for period in ("fitting", "held-out"))
    exact, scores = -stats.norm(fitted.mean(), fitted.std()).logpdf(tested).mean(), run.baseline_scores
    assert scores["Gaussian"]["nlpd"] == pytest.approx(exact)
    for name in ("Gaussian as quantiles", "Empirical quantiles", "Gaussian mixture"):
        assert scores[name]["nlpd"] == pytest.approx(exact, abs=0.03)
        assert scores[name]["crps"] == pytest.approx(scores["Gaussian"]["crps"], rel=0.01)
        assert scores[name]["nmse"] == pytest.approx(1, abs=0.02)


def test_more_knowledge_scores_better_on_rain(rain_run):
    order = [rain_run.baseline_scores[name] for name in ("Gaussian", "Empirical quantiles", "Seasonal climatology")]
    for score in ("nlpd", "crps"):
        assert (np.diff([scores[score] for scores in (*order, rain_run.test_scores)]) < 0).all()


def mean_square(amount):
    """Of a gamma body under a Pareto tail, from SciPy's moments."""
    shape, scale = amount.body.shape, amount.body.scale
    body = shape * (shape + 1) * scale**2 * stats.gamma(shape + 2, scale=scale).cdf(amount.threshold)
    tail = stats.genpareto(amount.shape, amount.threshold, amount.scale)
    return body + 0.1 * (tail.var() + tail.mean() ** 2)


def test_the_gaussian_export_has_the_exact_moments(rain_run):
    prediction = rain_run.prediction.take(slice(200))
    squares = [member.wet * mean_square(member.amount) for member in prediction.members]
    exact = np.sqrt(np.mean(squares, axis=0) - prediction.mean() ** 2)
    np.testing.assert_allclose(as_gaussian(prediction)["sd"], exact, rtol=0.01)


@pytest.mark.parametrize("form", ["quantiles", "mixture"])
def test_an_export_scores_as_its_run_does(rain_run, cli, tmp_path, form):
    FORMATS[form](rain_run.prediction).to_csv(tmp_path / "out.csv")
    rain_run.save(tmp_path / "run.nc")
    done = cli("score", tmp_path / "out.csv", "--run", tmp_path / "run.nc", "--json")
    scores, own = json.loads(done.stdout), rain_run.test_scores
    assert scores["n"] == own["n"]
    assert scores["crps"] == pytest.approx(own["crps"], rel=0.005)
    assert scores["nlpd"] == pytest.approx(own["nlpd"], abs=0.05)
    assert list(scores["others"]) == ["This run", *rain_run.baseline_scores]
    assert "Submitted" in cli("score", tmp_path / "out.csv").stdout


@pytest.mark.parametrize(
    "names", [("q05", "q50", "q95"), ("0.05", "0.5", "0.95"), ("5%", "50%", "95%"), ("P5", "P50", "P95")]
)
def test_quantiles_are_scored_as_even_between_them(table, names):
    frame = pd.DataFrame(dict(zip(names, (-1.0, 0.0, 3.0), strict=True)) | {"observed": [-0.5, 1.0]})
    assert raingate.score(table(frame)).scores["Submitted"]["nlpd"] == pytest.approx(-np.log([0.45, 0.15]).mean())


@pytest.mark.parametrize("columns", [{"q10": -1e-9, "q90": 1e-9}, {"q10": 0, "q90": 0}, {"mean": 0, "sd": 1e-9}])
def test_a_spike_gains_nothing_below_the_resolution(table, columns):
    observed = np.resize(np.arange(1, 20) / 2, 200)
    frame = pd.DataFrame({name: value + observed * (name != "sd") for name, value in columns.items()})
    card = raingate.score(table(frame.assign(observed=observed)))
    assert card.resolution == 0.5
    assert np.log(0.5) - 1e-9 <= card.scores["Submitted"]["nlpd"] < np.log(0.5) + 0.1


def test_crossed_and_incomplete_rows_are_reported(table):
    frame = pd.DataFrame({"q10": [0, 2, 0], "q90": [1, 1, np.nan], "observed": [0.5, 1.5, 0.7]})
    card = raingate.score(table(frame))
    assert card.scores["Submitted"]["nlpd"] == pytest.approx(-np.log(0.8))
    assert "out of order on 1 rows" in card.notes[0]
    assert "1 of 3 rows were not scored" in card.notes[1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"q50": 1}, "Found no predictions"),
        ({"q0": 1, "q100": 2}, "above 0 and below 100"),
        ({"q10": 1, "q90": 1}, "Give the resolution"),
        ({"mean": 1, "sd": -1}, "above zero"),
        ({"weight_1": 0.5, "mean_1": 1, "sd_1": 1}, "sum to 1"),
    ],
)
def test_bad_predictions_are_named(table, columns, message):
    with pytest.raises(raingate.InputError, match=message):
        raingate.score(table(pd.DataFrame(columns | {"observed": [0.3, 1.4]})))
