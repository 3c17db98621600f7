"""The Model page's controls, driven without a browser."""

from dataclasses import fields

import panel as pn
import panel_material_ui as pmui
import pytest

from raingate.catchment.settings import CatchmentSettings
from raingate.workflows.settings import make_settings
from raingate_dashboard.pages.catchment.model import ModelForm
from raingate_dashboard.ui.layout import Text
from raingate_dashboard.workspace import Workspace


class Form:
    def __init__(self, workspace):
        self.workspace, self.view = workspace, ModelForm(workspace).__panel__()

    def open_tab(self, position):
        self.view.select(pmui.TabMenu)[0].active = position

    def control(self, label):
        return next(w for w in self.view.select(pn.widgets.WidgetBase) if w.label.startswith(label))

    def set(self, label, value):
        self.control(label).value = value

    def count_experts(self, count):
        self.view.select(pmui.RadioButtonGroup)[0].value = count

    @property
    def summary(self):
        return self.view.select(Text)[0].object


@pytest.fixture
def form(new_queue, short_record):
    workspace = Workspace(new_queue(), "ann")
    workspace.use(short_record, {"experts": ("gr4j", "gr4j")})
    return Form(workspace)


def test_showing_the_form_chooses_nothing(form):
    for tab in (1, 2, 0):
        form.open_tab(tab)
    assert form.workspace.options == {"experts": ("gr4j", "gr4j")}


def test_every_setting_is_reachable(form):
    form.count_experts(3)
    form.set("Expert 3", "topmodel")
    form.set("Likelihood", "student-t")
    form.set("Day-to-day", "ar1")
    form.set("What the gate sees", ["season", "pet"])
    form.set("Two levels", True)
    form.open_tab(1)
    form.set("x1", "300")
    form.open_tab(2)
    chosen = {"Rain error": "infer", "Warm-up": 200, "Offset": 0.1, "Sampler": "block", "Budget": 5000}
    for label, value in (chosen | {"Index, area": "4, 0.5\n8, 0.5"}).items():
        form.set(label, value)
    assert "parameters to fit" in form.summary
    form.set("A degree-day", True)
    settings = make_settings(**form.workspace.options)
    assert (settings.experts, settings.gate) == (("gr4j", "gr4j", "topmodel"), ("season", "pet"))
    assert (settings.priors, settings.topographic_index) == ({"expert1.x1": "300"}, (4, 0.5, 8, 0.5))
    elsewhere = {"seed", "test_from", "extensions"}  # beside the Run button, on the Data page and on Run
    assert set(form.workspace.options) == {entry.name for entry in fields(CatchmentSettings)} - elsewhere


def test_a_bad_prior_is_named_and_a_departed_experts_prior_is_dropped(form):
    form.open_tab(1)
    form.set("x1", "uniform(5, 1)")
    assert "second number must be above" in form.summary
    form.set("x1", "")
    assert "parameters to fit" in form.summary and form.control("x1").value
    form.set("x1", "300")
    form.open_tab(0)
    form.set("Expert 1", "awbm")
    assert "parameters to fit" in form.summary and not make_settings(**form.workspace.options).priors


@pytest.mark.parametrize("changes", ["{", "[1]", '{"colour": 1}', '{"seed": -1}'])
def test_a_bad_link_gets_a_message(new_queue, changes, caplog):
    workspace = Workspace(new_queue(), "ann")
    workspace.open_demo("two-regimes", "model", changes)
    assert workspace.problem and workspace.record is None and not caplog.records
