"""The Model page's controls, and the analysis behind them."""

from dataclasses import fields

import panel_material_ui as pmui
import pytest
from dashboard.visitor import Page

from raingate.catchment.settings import CatchmentSettings
from raingate.errors import InputError
from raingate.experts import EXPERTS
from raingate.risk import read_damage
from raingate_dashboard.analysis.numbers import read_number
from raingate_dashboard.analysis.saved import Saved
from raingate_dashboard.analysis.tree import Analysis
from raingate_dashboard.pages import model
from raingate_dashboard.ui import link
from raingate_dashboard.workspace import Workspace


@pytest.fixture
def workspace(new_queue):
    workspace = Workspace(new_queue(), "ann")
    workspace.analysis.use_demo("two-regimes", {"experts": ("gr4j", "gr4j")})
    return workspace


@pytest.fixture
def form(workspace):
    return Page(model, workspace)


def settings_of(analysis):
    return analysis.settings(analysis.record())


def test_showing_the_form_chooses_nothing(form, workspace):
    before = workspace.analysis.fit_state()
    for tab in (1, 2, 0):
        form.open_tab(tab)
        assert "parameters to fit" in form.words
    assert workspace.analysis.fit_state() == before


def test_every_setting_is_reachable_and_outlives_the_server(form, workspace):
    form.all(pmui.RadioButtonGroup)[0].value = "3 experts"
    form.choose("Expert 3", EXPERTS["topmodel"].title)
    form.choose("Likelihood", "Student-t")
    form.choose("Day-to-day", "Fit it: AR(1)")
    form.choose("What the gate sees", form.control("What the gate sees").options[-2:])
    form.choose("Two levels", True)
    form.open_tab(1)
    form.type("x1", "300")
    form.open_tab(2)
    for label, title in {"Rain error": "Infer its error", "Sampler": "Fixed block random walk", "Snow": "Off"}.items():
        form.choose(label, title)
    for label, typed in {"Warm-up": "200", "Offset": "0,1", "Budget": "5,000", "Index": "4, 0.5\n8, 0.5"}.items():
        form.type(label, typed)
    assert "parameters to fit" in form.words
    settings = settings_of(workspace.analysis)
    assert (settings.experts, settings.priors) == (("gr4j", "gr4j", "topmodel"), {"expert1.x1": "300"})
    assert (settings.offset, settings.budget, settings.topographic_index) == (0.1, 5000, (4, 0.5, 8, 0.5))
    elsewhere = {"seed", "test_from", "extensions"}  # beside the Run button, on the Data page and on Run
    untouched = {e.name for e in fields(settings) if getattr(settings, e.name) == getattr(CatchmentSettings(), e.name)}
    assert untouched <= elsewhere

    Saved.flush()
    assert settings_of(Analysis(Saved(workspace.analysis.saved.folder), workspace.queue.store)) == settings


def test_a_bad_prior_is_named_and_a_departed_experts_prior_is_left_out(form, workspace):
    form.open_tab(1)
    form.type("x1", "uniform(5, 1)")
    assert "second number must be above" in form.words
    form.type("x1", "")
    assert "parameters to fit" in form.words
    form.type("x1", "300")
    form.open_tab(0)
    form.choose("Expert 1", "Simplified AWBM")
    assert "parameters to fit" in form.words and not settings_of(workspace.analysis).priors


def test_a_box_that_cannot_be_read_says_so_and_blocks_the_fit(form, workspace):
    form.open_tab(2)
    form.type("Budget", "plenty")
    assert form.control("Budget").error_state and "Budget (model runs): “plenty” is not a number" in form.words
    workspace.start_fit()
    assert "plenty" in workspace.problem and not workspace.jobs


def test_a_visit_to_a_station_keeps_the_experts_and_priors(form, workspace):
    form.open_tab(1)
    form.type("x1", "300")
    before = settings_of(workspace.analysis)
    form.choose("What to predict", "flow, as a station")
    assert settings_of(workspace.analysis).kind == "station"
    form.choose("What to predict", "River flow, with a catchment model")
    assert settings_of(workspace.analysis) == before


def test_removing_a_file_keeps_the_answers(workspace):
    analysis = workspace.analysis
    files = {"q.csv": b"date,Q\n2000-01-01,1\n2000-01-02,2\n", "p.csv": b"date,P (mm)\n2000-01-01,1\n2000-01-02,2\n"}
    analysis.start_from(None, files=analysis.saved.keep(files))
    analysis.reading.param.update(area="86,4", units={"Q": "m3/s"})
    analysis.source.files = analysis.source.files[:1]
    assert list(analysis.record().values("flow")) == pytest.approx([1, 2])


@pytest.mark.parametrize("changes", ["{", "[1]", '{"colour": 1}', '{"seed": -1}'])
def test_a_bad_link_is_refused_and_changes_nothing(workspace, changes):
    before = workspace.analysis.fit_state()
    with pytest.raises(InputError):
        workspace.analysis.use_demo("fulda", link.carried(changes))
    assert workspace.analysis.fit_state() == before


@pytest.mark.parametrize(
    ("typed", "number"),
    {
        "20,000,000": 2e7,
        "25,000": 25_000,
        "£30000": 30_000,
        "80,5": 80.5,
        "0,125": 0.125,
        "1.234,5": 1234.5,
        "20.000.000": 2e7,
        "30 000": 30_000,
        "−10": -10,
        "2.5 million": 2.5e6,
        "1e-3": 0.001,
    }.items(),
)
def test_numbers_are_read_as_people_type_them(typed, number):
    assert read_number(typed) == number


@pytest.mark.parametrize("typed", ["", "abc", "1,2,3", "nan", "inf", "5 m", "1..2"])
def test_what_is_not_a_number_is_refused(typed):
    with pytest.raises(InputError, match="not a number"):
        read_number(typed)


def test_a_per_cent_sign_is_taken_only_where_it_belongs():
    assert read_number("+10%", "Change in rain (%)") == 10
    with pytest.raises(InputError):
        read_number("10%", "Cap, per event")


def test_a_typed_table_may_have_thousands_commas():
    assert read_damage("150, 0\n200, 25,000\n1,300, 1,000,000\n")["damage"] == (150, 0, 200, 25_000, 1300, 1e6)
