"""Every tab draws for unusual runs too. Without a server, slow work is done on the spot."""

from dataclasses import replace

import numpy as np
import panel as pn
import panel_material_ui as pmui
import pytest

import raingate
from raingate.workflows.settings import make_settings
from raingate_dashboard.pages import compare, predictions, run
from raingate_dashboard.ui.layout import Text
from raingate_dashboard.workspace import Workspace


def words(view):
    return " ".join(pane.object for pane in pn.panel(view).select(Text) if pane.visible)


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
    live, page = run.view(workspace), predictions.view(workspace)
    live.tick()
    seen = words(live.__panel__())
    assert workspace.run.verdict[:15] in seen
    menu = page.select(pmui.TabMenu)[0]
    for tab in range(len(menu.items)):
        menu.active = tab
        seen += words(page)
    assert expected in seen and "Dotty plots" in seen and "notice error" not in seen


def test_stations_are_stacked_and_other_data_is_refused(fitted, short_record, quick):
    fitted(short_record, **quick().to_dict())
    for likelihood in ("gaussian", "sum-of-squares"):
        workspace = fitted(raingate.demo("synthetic"), target="y", likelihood=likelihood)
    page = compare.view(workspace)
    view = page.__panel__()
    assert "Stacking weight" in words(view) and "Log evidence" not in words(view)
    choice = view.select(pmui.MultiChoice)[0]
    choice.value = list(choice.options)
    page.tick()
    assert "fitted to different data" in words(view)


def test_a_named_run_is_compared_and_the_best_one_opens(fitted, drain, short_record):
    shared = {"autocorrelation": "none", "budget": 1000}
    best = fitted(short_record, experts="simple-awbm", **shared).job
    workspace = fitted(short_record, experts="simple-awbm", likelihood="gaussian", **shared)
    workspace.run_name = " Constant errors "
    workspace.start_fit()
    drain(workspace.queue)
    assert workspace.job.about.name == "Constant errors"
    view = compare.view(workspace).__panel__()
    next(button for button in view.select(pmui.Button) if button.label == "Open").clicks += 1
    assert (workspace.job, workspace.page) == (best, "predictions")
