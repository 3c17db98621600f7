from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from catchment_tools import record_of

import raingate
from raingate.data.periods import HELD_OUT
from raingate.likelihoods.transformed import Transformed
from raingate.prediction.prediction import Prediction
from raingate.workflows.verdict import Trust, judge, trust

DAYS = 3000
RNG = np.random.default_rng(0)
CENTRE, NOISE = 3 * RNG.standard_normal(DAYS), RNG.standard_normal(DAYS)


def predicted(observed, centre=CENTRE, scale=1.0, **shape):
    member = Transformed(centre, np.full(DAYS, scale), **shape)
    index, period = pd.date_range("2000", periods=DAYS), np.full(DAYS, HELD_OUT, object)
    return Prediction(index=index, observed=observed, period=period, name="y", unit="", members=(member,))


def verdict(prediction, converged=True, tested=True):
    found = judge(converged, tested, prediction, prediction.scores())
    return found.level, " ".join(found.reasons)


@pytest.mark.parametrize(
    ("errors", "level", "words"),
    [
        (NOISE, "success", "90% fell in its 90% range"),
        (2 * NOISE, "error", "too sure of itself"),
        (1.3 * NOISE, "warning", "too sure of itself"),
        (0.5 * NOISE, "warning", "too cautious"),
        (np.where(np.arange(DAYS) % 8, 0.2, 6) * NOISE, "warning", "wrong shape"),
        (np.where(np.quantile(CENTRE, 0.95) < CENTRE, 3, 1) * NOISE, "warning", "highest values"),
        (np.where(np.arange(DAYS) < 90, NOISE, np.nan), "warning", "only 90 values"),
    ],
)
def test_each_kind_of_miscalibration_is_named(errors, level, words):
    found, reasons = verdict(predicted(CENTRE + errors))
    assert found == level and words in reasons


def test_good_scores_do_not_excuse_a_fit_that_is_unconverged_or_untested():
    prediction = predicted(CENTRE + NOISE)
    assert verdict(prediction, converged=False)[0] == "error"
    assert verdict(prediction, tested=False)[0] == "warning"


def test_dry_days_do_not_make_a_true_model_look_cautious():
    prediction = predicted(np.maximum(CENTRE - 2 + NOISE, 0), CENTRE - 2, censored=True)
    assert prediction.scores()["coverage90"] > 0.96
    assert verdict(prediction)[0] == "success"


def test_losses_that_the_record_contradicts_are_a_warning(river):
    losses = raingate.loss(river, window=1, threshold="95%", series=2000)
    assert trust(river).given(replace(losses, totals=losses.observed.total + NOISE)).level == "success"
    for factor, words in ((0.1, "understate"), (10, "overstate")):
        wrong = replace(losses, totals=factor * losses.totals)
        found = trust(river).given(wrong)
        assert found.level == "warning" and words in found.reasons[0]
        assert Trust("error", []).given(wrong).level == "error"


@pytest.mark.parametrize(("ratio", "level"), [(1.3, "warning"), (7, "error")])
def test_good_scores_do_not_excuse_more_flow_than_rain(river, ratio, level):
    frame = river.record.frame
    flow = frame["flow"] * ratio * frame["rain"].sum() / frame["flow"].sum()
    run = raingate.fit(record_of(frame.assign(flow=flow)), experts="gr4j", autocorrelation="none", budget=1000)
    run.converged, run.prediction = True, river.prediction
    assert trust(river).level == "success"
    assert trust(run).level == level and f"runoff ratio is {ratio}" in trust(run).reasons[0]
    assert f"runoff ratio is {ratio}" in raingate.compare([run]).cautions()[0]


def test_flow_that_leads_its_rain_is_a_warning(river):
    frame = river.record.frame
    run = copy(river)
    run.record = record_of(frame.assign(flow=frame["flow"].shift(-3)))
    assert trust(run).level == "warning" and "Flow leads rain" in trust(run).reasons[0]
