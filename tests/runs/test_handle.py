import numpy as np
import pytest
from catchment_tools import catchment

import raingate
from raingate.numerics.threads import limit_threads

RECORD = catchment(years=3, phi=0.5)
SETTINGS = raingate.CatchmentSettings(experts=("simple-awbm",), seed=3)


@pytest.fixture(scope="module")
def unbroken():
    with limit_threads(1):
        return raingate.fit(RECORD, SETTINGS)


def advance_to(fit, phase, steps=1):
    while fit.snapshot().phase != phase:
        assert fit.advance()
    for _ in range(steps):
        fit.advance()


def test_a_background_fit_on_more_threads_is_identical(unbroken):
    np.testing.assert_array_equal(raingate.start(RECORD, SETTINGS).wait().draws, unbroken.draws)
    assert not np.array_equal(raingate.fit(RECORD, SETTINGS, seed=4).draws, unbroken.draws)


@pytest.mark.parametrize("phase", ["Compiling", "Weighing the record", "Warming up", "Sampling"])
def test_a_fit_restored_from_any_phase_is_identical(unbroken, phase, tmp_path):
    fit = raingate.Fit(RECORD, SETTINGS, tmp_path / "checkpoint")
    advance_to(fit, phase, steps=2 * (phase != "Compiling"))
    fit.save_checkpoint()
    restored = raingate.Fit.resumed(RECORD, SETTINGS, tmp_path / "checkpoint")
    assert restored.snapshot().evaluations == fit.snapshot().evaluations
    run = restored.start().wait()
    np.testing.assert_array_equal(run.draws, unbroken.draws)
    assert run.evidence == unbroken.evidence


def test_a_checkpoint_of_another_fit_is_not_used(tmp_path):
    fit = raingate.Fit(RECORD, SETTINGS, tmp_path / "checkpoint")
    advance_to(fit, "Warming up")
    fit.save_checkpoint()
    for record, settings in ((RECORD, SETTINGS.replace(seed=9)), (catchment(years=3, seed=1), SETTINGS)):
        assert raingate.Fit.resumed(record, settings, tmp_path / "checkpoint").snapshot().evaluations == 0


def test_pause_holds_and_stop_keeps_an_unconverged_run(unbroken):
    fit = raingate.Fit(RECORD, SETTINGS)
    advance_to(fit, "Sampling")
    fit.pause()
    before = fit.snapshot()
    assert not fit.advance()
    assert fit.snapshot() is before
    fit.stop()
    run = fit.start().wait()
    assert fit.state == "stopped"
    assert not run.converged
    assert run.verdict.startswith("Did not converge. It was stopped early")
    fit.extend()
    np.testing.assert_array_equal(fit.wait().draws, unbroken.draws)


def test_stopping_in_the_warm_up_keeps_nothing():
    fit = raingate.Fit(RECORD, SETTINGS)
    fit.stop()
    assert fit.start().wait() is None


def test_continuing_lengthens_the_chains(unbroken):
    fit = raingate.start(RECORD, SETTINGS)
    fit.wait()
    fit.extend()
    assert fit.wait().draws.shape[1] >= 2 * unbroken.draws.shape[1] - 1


def test_a_spent_budget_is_said_plainly():
    run = raingate.fit(RECORD, SETTINGS, budget=1000)
    assert not run.summary()["converged"]
    assert "budget ran out" in run.verdict


def finished(fit):
    while fit.advance():
        pass
    return fit.wait()


@pytest.mark.parametrize(
    "settings",
    [
        SETTINGS.replace(budget=1000, autocorrelation="none"),
        raingate.StationSettings(target="flow", likelihood="gaussian", restarts=2, hidden_units=2),
    ],
    ids=["catchment", "station"],
)
def test_a_fit_that_was_run_for_longer_is_repeated_exactly(settings, cli, tmp_path):
    fit = raingate.Fit(RECORD, settings, tmp_path / "checkpoint")
    short = finished(fit)
    for _ in range(2):  # as the dashboard does it, from a checkpoint
        fit.save_checkpoint()
        fit = raingate.Fit.restore(tmp_path / "checkpoint")
        finished(fit)
        fit.extend()
        long = finished(fit)
    assert (short.settings.extensions, long.settings.extensions) == (0, 2)
    assert long.test_scores != short.test_scores
    long.save(tmp_path / "long.nc")
    cli("fit", tmp_path / "long.nc", "--out", tmp_path / "again.nc")
    interrupted = raingate.Fit(RECORD, long.settings, tmp_path / "checkpoint")
    interrupted.advance()
    interrupted.save_checkpoint()
    resumed = finished(raingate.Fit.restore(tmp_path / "checkpoint"))
    for again in (raingate.load(tmp_path / "again.nc"), raingate.fit(long.record, long.settings), resumed):
        assert (again.test_scores, again.verdict, again.settings) == (long.test_scores, long.verdict, long.settings)
