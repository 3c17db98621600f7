"""Every tab draws for unusual runs too. Without a server, slow work is done on the spot."""

from dataclasses import replace

import numpy as np
import panel_material_ui as pmui
import pytest
from dashboard.visitor import Page

import raingate
from raingate.workflows.settings import make_settings
from raingate_dashboard.pages import compare, data, predictions, risk, run, share
from raingate_dashboard.workspace import Workspace


@pytest.fixture
def fitted(new_queue, drain):
    workspace = Workspace(new_queue(), "ann")

    def fit(record, **options):
        job = workspace.queue.submit("ann", record, make_settings(**options))
        drain(workspace.queue)
        workspace.open(job, "predictions")
        return workspace

    return fit


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"test_from": "none"}, "Nothing was held out"),
        ({"experts": "simple-awbm," * 3, "hierarchy": True, "gate": "season,storage", "rain_error": "0.2"}, "storms"),
    ],
)
def test_every_tab_draws_for_a_record_with_gaps_and_dry_days(fitted, short_record, options, expected):
    flow = short_record.frame["flow"].where(lambda flow: flow > 0.1, 0.0).where(np.arange(1096) % 9 > 0)
    record = replace(short_record, frame=short_record.frame.assign(flow=flow), truth={})
    workspace = fitted(record, budget=1000, autocorrelation="none", **options)
    seen = Page(run, workspace).words
    assert workspace.run.verdict[:15] in seen
    page = Page(predictions, workspace)
    for tab in range(len(page.all(pmui.TabMenu)[0].items)):
        page.open_tab(tab)
        seen += page.words
    assert expected in seen and "Dotty plots" in seen and "notice error" not in seen


def test_stations_are_stacked_and_other_data_is_refused(fitted, short_record, quick):
    fitted(short_record, **quick().to_dict())
    for likelihood in ("gaussian", "sum-of-squares"):
        workspace = fitted(raingate.demo("synthetic"), target="y", likelihood=likelihood)
    page = Page(compare, workspace)
    assert "Stacking weight" in page.words and "Log evidence" not in page.words
    page.choose("Runs", page.control("Runs").options)
    assert "fitted to different data" in page.words


def test_a_named_run_is_compared_and_the_best_one_opens(fitted, drain, short_record):
    shared = {"autocorrelation": "none", "budget": 1000}
    best = fitted(short_record, experts="simple-awbm", **shared).job
    workspace = fitted(short_record, experts="simple-awbm", likelihood="gaussian", **shared)
    workspace.duplicate(workspace.job)
    workspace.analysis.title = " Constant errors "
    workspace.start_fit()
    drain(workspace.queue)
    assert workspace.job.about.name == "Constant errors"
    page = Page(compare, workspace)
    page.choose("Carry on with", page.control("Carry on with").options[1])
    assert (workspace.job, workspace.page) == (best, "predictions")


def test_periods_that_leave_nothing_to_fit_are_not_passed(new_queue):
    workspace = Workspace(new_queue(), "ann")
    workspace.analysis.use_demo("two-regimes")
    page = Page(data, workspace)
    assert "Nothing looks wrong" in page.words
    page.type("Warm-up", "9,000")
    assert "Nothing looks wrong" not in page.words and "notice error" in page.words


def test_risk_and_its_link_are_the_same_in_a_new_session(fitted, new_queue, short_record, quick):
    workspace = fitted(short_record, **quick().to_dict())
    page = Page(risk, workspace)
    page.control("Add an option").clicks += 1
    page.control("Add an option").clicks += 1
    for label, typed in {
        "Threshold": "4,5",
        "Series": "1000",
        "Move threshold": "2",
        "Cost to build": "20,000,000",
    }.items():
        page.type(label, typed)
    assert "Option 1 avoids" in page.words and "Option 2: Move the threshold" in page.words
    page.type("Threshold", "0.001")
    assert "Check it against Days and Measure" in page.words
    page.type("Threshold", "4,5")
    arguments = share.loss_arguments(workspace.place)
    assert float(arguments["risk"]["threshold"]) == 4.5
    assert arguments["options"]["Option 1"].items() >= {"threshold": 6.5, "capital": 2e7}.items()
    assert share.loss_arguments(Workspace(new_queue(), "ann").place) == arguments
