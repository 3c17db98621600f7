"""Each lesson shows what its text claims."""

import numpy as np
import pytest

from raingate.errors import InputError
from raingate.experts import awbm
from raingate.prediction.scores import mean_scores
from raingate_dashboard.jobs.queue import Limits, Queue
from raingate_dashboard.jobs.store import Store
from raingate_dashboard.pages.lessons import LESSONS, error_bars, errors, stores
from raingate_dashboard.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(Queue(Store(tmp_path), Limits()), "student")


@pytest.fixture
def take(workspace):
    """What a lesson finds with these settings, its fits having been through the queue."""

    def found(name, **given):
        lesson = LESSONS[name](workspace, given)
        jobs = {title: lesson.job_for(title, trial) for title, trial in lesson.trials(lesson.values).items()}
        while any(job.active for job in jobs.values()):
            workspace.queue.take_turn()
        return lesson.work(lesson.values, jobs)

    return found


def test_capacities_set_the_volume_and_the_other_sliders_the_timing(workspace):
    start = stores.Stores(workspace, {}).values
    forcing = stores.Stores.prepare(start)

    def scores(**changes):
        return mean_scores(stores.simulate(forcing, start | changes)["flow"], forcing.flow[365:])

    assert scores()["volume_bias"] == pytest.approx(-0.13, abs=0.005) and scores()["nse"] < 0.3
    assert scores(c1=5, c2=10, c3=50)["volume_bias"] > scores()["volume_bias"] + 0.2
    for name in ("c1", "c2", "c3"):
        assert scores(**{name: start[name] - 10})["volume_bias"] > scores()["volume_bias"] + 0.003
    assert scores(bfi=1, k_base=0.995)["volume_bias"] > scores()["volume_bias"] + 0.1  # last year's water
    for change in ({"bfi": 0.9}, {"k_base": 0.9}, {"k_surf": 0.8}):
        assert scores(**change)["volume_bias"] == pytest.approx(scores()["volume_bias"], abs=0.04)
    tuned = scores(c1=5, c2=150, c3=150, a1=0.3, bfi=0.95, k_base=0.92, k_surf=0.5)
    assert tuned["nse"] > stores.GOAL and abs(tuned["volume_bias"]) < 0.05


def test_the_stores_on_show_add_up_to_the_plain_model_s(workspace):
    values = stores.Stores(workspace, {}).values
    forcing = stores.Stores.prepare(values)
    rain, pet = (np.append(np.tile(x[:365], 20), x[365:]) for x in (forcing.precip, forcing.pet))
    found, totals = stores.simulate(forcing, values), np.zeros((3, len(pet)))
    awbm.simulate([values[p.name] for p in awbm.awbm(3).parameters], rain, pet, *totals, 1.0)
    shares = values["a1"], values["a2"], 1 - values["a1"] - values["a2"]
    soil = sum(share * found[f"soil{k}"] for k, share in enumerate(shares))
    np.testing.assert_allclose([found["flow"], soil, found["slow"] + found["quick"]], totals[:, -365:], atol=1e-9)
    drained = sum(found[store] * (1 / values[k] - 1) for store, k in (("slow", "k_base"), ("quick", "k_surf")))
    np.testing.assert_allclose(drained, found["flow"], atol=1e-9)


@pytest.mark.parametrize("seed", [0, 6, 17])
def test_the_adaptive_sampler_learns_the_ridge_and_wins_the_race(take, seed):
    course, _ = take("race", seed=seed)
    single, fixed, adaptive = course.racers.values()
    assert single.accepted[-1] > max(fixed.accepted[-1], adaptive.accepted[-1])
    assert adaptive.effective[-1] > 1.5 * max(single.effective[-1], fixed.effective[-1])
    cross, ring = (np.ptp(course.reach(method, 0), axis=0) for method in ("one-at-a-time", "block"))
    assert (cross > ring).all()
    ridge = np.corrcoef(course.cloud.T)[0, 1]
    tilts = [np.corrcoef(course.reach("haario", sweep)[:-1].T)[0, 1] / ridge for sweep in (0, 32, 639)]
    assert abs(ridge) > 0.5 and abs(tilts[0]) < 0.05 and 0.05 < tilts[1] < tilts[2] - 0.1 and tilts[2] > 0.75


def test_gaussian_errors_make_a_hump_and_glue_s_coverage_follows_its_threshold(take, workspace):
    loose, strict = take("errors", threshold=0.3), take("errors", threshold=0.8)
    assert loose.pits[errors.GAUSSIAN]["density"][4:6].min() > 2 and loose.scores[errors.GAUSSIAN]["coverage50"] > 0.7
    assert abs(loose.pits[errors.BOX_COX]["density"] - 1).max() < 0.4
    assert all(abs(scores["coverage90"] - 0.9) < 0.06 for scores in loose.scores.values())
    assert loose.glue.summary()["glue_coverage90"] > 0.95 and strict.glue.summary()["glue_coverage90"] < 0.82
    assert len(workspace.jobs) == 2  # a second visit finds the first one's fits


@pytest.mark.slow
def test_a_second_expert_helps_only_where_there_are_two_regimes(take):
    two, one = take("gate", regimes=2), take("gate", regimes=1)
    assert two.helps and two.gain > 0.5 and all(run.converged for run in two.runs.values())
    assert not one.helps and abs(one.gain) < 0.02


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_the_spread_is_learnt_and_pruning_follows_the_data(take, seed):
    usual, wide, short = (take("error-bars", seed=seed, **given) for given in ({}, {"units": 64}, {"rows": 64}))
    constant, varying = (usual.scores[name]["nlpd"] - usual.true_nlpd for name in usual.runs)
    assert 0 < varying < 0.15 < 0.4 < constant
    alive = [found.runs[error_bars.VARYING].model.committees[0].weight_counts[0] for found in (usual, wide, short)]
    assert alive[1] < 1.5 * alive[0] and alive[2] < alive[0]
    assert short.scores[error_bars.VARYING]["nlpd"] - short.true_nlpd > varying


def test_the_mean_misses_more_of_the_loss_as_floods_get_rarer(take, workspace):
    found = [take("loss", threshold=threshold)[1] for threshold in (20, 50, 90)]
    shares = [a.mean_only_annual / a.expected_annual for a in found]
    assert 0.9 > shares[0] > shares[1] > shares[2]
    assert all(abs(a.expected_annual - a.observed_annual) < a.observed_annual - a.mean_only_annual for a in found)
    assert abs(workspace.jobs[0].load_run().test_scores["volume_bias"]) < 0.05


@pytest.mark.parametrize("given", [{"seed": -1}, {"seed": 0.5}, {"seed": "1"}, {"rows": 10**6}, {"restarts": 60}])
def test_a_link_cannot_ask_for_more_than_the_controls_offer(workspace, given):
    with pytest.raises(InputError, match="damaged"):
        error_bars.ErrorBars(workspace, given)
