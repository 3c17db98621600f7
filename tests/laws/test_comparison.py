"""A model's probability describes the model that predicts, and no winner is named inside the error."""

import json
from dataclasses import replace

import numpy as np
import pytest
from catchment_tools import autoregressive, catchment, record_of

import raingate
from raingate import InputError
from raingate.catchment.cross_validation import blocks, coordinates, cross_validated_density
from raingate.catchment.model import CatchmentModel
from raingate.prediction.stacking import stacking_weights
from raingate.runs.ranking import block_bootstrap_error, rank
from raingate.workflows.settings import make_settings
from raingate_dashboard.summaries.comparison import headline, ranked_rows, ranking_table

FRAME = catchment(years=4, phi=0.8).frame
MODELS = {
    "true": {"experts": "gr4j", "autocorrelation": "none"},
    "wrong": {"experts": "simple-awbm", "autocorrelation": "none", "priors": {"bfi": "0.4"}},
    "scaled": {"experts": "gr4j"},
    "two-stage": {"experts": "gr4j", "likelihood": "two-stage", "autocorrelation": "none"},
}


@pytest.fixture(scope="module")
def runs():
    return {name: raingate.fit(record_of(FRAME), **options) for name, options in MODELS.items()}


def among(runs, *names):
    return raingate.compare({name: runs[name] for name in names})


def refitted_density(run, rows):
    """From a whole new fit, to a record that lacks those flows."""
    flow = run.record.frame["flow"].to_numpy()
    without = np.where(np.isin(np.arange(len(flow)), rows), np.nan, flow)
    refit = raingate.fit(record_of(run.record.frame.assign(flow=without)), run.settings)
    return replace(refit.prediction, observed=flow).take(rows).log_density()


def test_the_true_model_wins_every_way(runs):
    comparison = among(runs, "wrong", "true")
    table = comparison.table
    assert comparison.cross_validation.winner == comparison.held_out["crps"].winner == "true"
    assert table["weight"].tolist() == pytest.approx([0, 1], abs=1e-6)
    assert table["stacking_weight"][1] > 0.9
    assert table["log_evidence_check"].tolist() == pytest.approx(table["log_evidence"], abs=0.2)
    assert table["crps_gap"][0] == pytest.approx(table["crps"][0] - table["crps"][1])
    assert comparison.combined_scores()["Model averaging"] == pytest.approx(runs["true"].test_scores)


def test_a_runs_figures_do_not_depend_on_its_company(runs):
    own = ["log_evidence", "log_evidence_se", "cv_nlpd"]
    whole = among(runs, "scaled", "true", "wrong").table.set_index("run")[own]
    assert whole["log_evidence"].dropna().to_dict() == {n: runs[n].evidence.log_evidence for n in ("true", "wrong")}
    np.testing.assert_allclose(among(runs, "wrong").table[own], whole.loc[["wrong"]], rtol=1e-12)


@pytest.mark.parametrize(("name", "reason"), [("scaled", "scaled likelihood"), ("two-stage", "Two-stage errors")])
def test_a_better_model_without_evidence_is_never_averaged_away(runs, name, reason):
    comparison = among(runs, name, "wrong")
    row = comparison.table.iloc[0]
    assert np.isnan(row["log_evidence"]) and reason in row["no_evidence"]
    assert comparison.table["weight"].isna().all()
    assert comparison.cross_validation.winner == name and row["stacking_weight"] > 0.9
    assert list(comparison.combined_scores()) == ["Stacking"]
    with pytest.raises(InputError, match=reason):
        comparison.averaged()


def test_an_unconverged_run_has_no_evidence_and_leaves_the_others_theirs(runs):
    hasty = raingate.fit(record_of(FRAME), **MODELS["true"], budget=1000)
    table = raingate.compare([hasty, runs["true"], runs["wrong"]]).table
    assert "did not converge" in table["no_evidence"][0]
    np.testing.assert_allclose(table["weight"], [np.nan, 1, 0], atol=1e-6)


def test_two_seeds_of_one_model_tie(runs):
    other = raingate.fit(record_of(FRAME), runs["true"].settings, seed=7)
    comparison = raingate.compare([runs["true"], other])
    assert [ranking.winner for ranking in (comparison.cross_validation, *comparison.held_out.values())] == [None] * 3
    assert comparison.table["weight"].tolist() == pytest.approx([0.5, 0.5], abs=0.03)
    assert headline(comparison).count("no clear winner") == 2 and "favours" not in headline(comparison)


def test_cross_validation_matches_true_refits(runs):
    run = runs["true"]
    some = blocks(run.model)[::2]
    rows = np.concatenate(some)
    refitted = np.concatenate([refitted_density(run, block) for block in some]).mean()
    optimism = run.prediction.log_density()[rows].mean() - refitted
    assert optimism > 0.02
    found = cross_validated_density(run)[rows - run.model.fitting.start].mean()
    assert found == pytest.approx(refitted, abs=0.2 * optimism)


def test_the_second_stage_does_not_see_the_block_that_it_predicts(runs):
    """One block has wild flows, which would widen the error bars of a second stage that saw them."""
    rows = blocks(runs["two-stage"].model)[3]
    flow = FRAME["flow"].to_numpy().copy()
    flow[rows] *= np.exp(0.8 * np.random.default_rng(0).standard_normal(len(rows)))
    run = raingate.fit(record_of(FRAME.assign(flow=flow)), **MODELS["two-stage"])
    refitted = refitted_density(run, rows).mean()
    optimism = run.prediction.log_density()[rows].mean() - refitted
    assert optimism > 1
    found = cross_validated_density(run)[rows - run.model.fitting.start].mean()
    assert found == pytest.approx(refitted, abs=0.2 * optimism)


def test_held_out_flow_never_reaches_the_ranking(runs):
    run = runs["scaled"]
    flow = FRAME["flow"].where(FRAME.index < run.settings.test_from, 3 * FRAME["flow"])
    other = raingate.fit(record_of(FRAME.assign(flow=flow)), run.settings)
    np.testing.assert_array_equal(cross_validated_density(other), cross_validated_density(run))


@pytest.mark.parametrize("experts", ["awbm4", "gr4j-plus", "simple-awbm,topmodel"])
def test_coordinates_undo_the_prior_map(experts):
    prior = CatchmentModel(record_of(FRAME), make_settings(experts=experts)).prior
    points = np.random.default_rng(0).standard_normal((50, len(prior.free)))
    np.testing.assert_allclose(coordinates(prior, prior.values(points)[:, prior.free]), points, atol=1e-5)


def test_the_error_is_that_of_a_drawn_block_bootstrap():
    rng = np.random.default_rng(0)
    values = autoregressive(1000, 0.9, rng)
    rows = (rng.integers(1000, size=(10_000, 10, 1)) + np.arange(100)) % 1000
    drawn = values[rows].mean(axis=(1, 2)).std()
    assert block_bootstrap_error(values) == pytest.approx(drawn * np.sqrt(10 / 9), rel=0.03)


@pytest.mark.parametrize("phi", [0.0, 0.9, 0.97])
def test_equally_good_runs_seldom_have_a_winner_and_a_real_lead_is_found(phi):
    rng = np.random.default_rng(1)
    true_error = np.sqrt(2 * (1 + phi) / (1 - phi) / 2000)
    trials = [np.array([autoregressive(2000, phi, rng) for _ in range(2)]) for _ in range(300)]
    lead = np.array([[0], [4 * true_error]])
    assert np.mean([rank(["a", "b"], losses, 0).winner is not None for losses in trials]) < 0.1
    assert np.mean([rank(["a", "b"], losses + lead, 0).winner == "a" for losses in trials]) > 0.9


def test_a_run_gains_nothing_by_skipping_hard_rows():
    losses = np.ones((2, 200))
    losses[:, :50] = [[9], [np.nan]]
    assert rank(["all", "some"], losses, 0).table["gap"].tolist() == [0, 0]


def test_stations_tie_between_seeds_and_a_density_at_zero_is_not_ranked_against_a_probability():
    record = raingate.read("demo:cascades-rain", last_date="1983-12-31")
    options = {"target": "precip", "restarts": 2, "hidden_units": 2}
    first, second = (raingate.fit(record, likelihood="bernoulli-gamma", seed=seed, **options) for seed in (0, 1))
    seeds = raingate.compare([first, second])
    assert seeds.cross_validation.winner is None and seeds.held_out["crps"].winner is None
    assert seeds.table[["log_evidence", "weight"]].isna().all(axis=None)
    unlike = raingate.compare([first, raingate.fit(record, likelihood="gaussian", **options)])
    assert "cross-validation" not in " ".join(unlike.findings())
    assert "Judge them by CRPS" in " ".join(unlike.notes())


def test_stacking_recovers_mixture_weights():
    rng = np.random.default_rng(0)
    values = rng.standard_normal(20_000) + 3 * (rng.random(20_000) < 0.3)
    assert stacking_weights(-0.5 * (values - np.array([[0], [3], [9]])) ** 2) == pytest.approx([0.7, 0.3, 0], abs=0.01)


def test_other_data_or_periods_are_refused(runs):
    run = runs["wrong"]
    with pytest.raises(InputError, match="different data"):
        raingate.compare([run, raingate.fit(record_of(FRAME.assign(flow=1.1 * FRAME["flow"])), run.settings)])
    with pytest.raises(InputError, match="different fitting or held-out periods"):
        raingate.compare([run, raingate.fit(run.record, run.settings, test_from="2003-06-01")])


def test_the_command_and_the_page_say_what_python_does(runs, cli, tmp_path):
    paths = [tmp_path / "scaled.nc", tmp_path / "wrong.nc"]
    for path in paths:
        runs[path.stem].save(path)
    comparison = among(runs, "scaled", "wrong")
    scaled, wrong = json.loads(cli("compare", *paths, "--json").stdout)
    assert [scaled["log_evidence"], scaled["log_evidence_se"], scaled["weight"], wrong["weight"]] == [None] * 4
    assert wrong["cv_nlpd_gap_se"] == pytest.approx(comparison.table["cv_nlpd_gap_se"][1])
    printed = cli("compare", *paths).stdout
    assert "scaled.nc predicts best" in printed and "bfi fixed at 0.4" in printed
    assert "bfi fixed at 0.4" in ranking_table(ranked_rows(comparison))

    refused = cli("compare", *paths, "--stacked", tmp_path / "a.csv", "--averaged", tmp_path / "b.csv")
    assert refused.returncode == 2 and "use stacking" in refused.stderr
    assert sorted(tmp_path.iterdir()) == paths
    assert cli("compare", paths[0], "--stacked", paths[1]).returncode == 2
    assert raingate.load(paths[1]).title == runs["wrong"].title
