"""Choosing a station model: what to predict, from what, and with which form of distribution."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate.data import Record
from raingate.station import (
    LIKELIHOODS,
    MAX_COMPONENTS,
    MAX_RESTARTS,
    MAX_UNITS,
    STACKED,
    UNCERTAINTIES,
    Problem,
    StationSettings,
)
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import FIELD, Text, card, grid, row, stack
from raingate_dashboard.workspace import Workspace

_UNCERTAINTY_TITLES = {"Ensemble (recommended)": "ensemble", "Ensemble, then MCMC": "mcmc", "One network": "none"}
_STACKED = "Three forms that suit the target are trained, and weighed by how well they predict rows they have not seen."
_STEPS = {
    "lags": ("Lags", "Each predictor, this many steps earlier. −1 is the next step", (-1, 1, 2, 3, 7)),
    "rolling": ("Rolling means", "Each predictor's mean over this many steps", (3, 7, 30, 90)),
    "target_lags": ("The target's own past", "This many steps earlier, which makes it a forecast", (1, 2, 3, 7)),
}


def _problem(record: Record, options: dict[str, Any]) -> Problem:
    return Problem.of(record, StationSettings.from_dict(options))


class ModelForm(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        assert workspace.record is not None
        self._workspace, self._record = workspace, workspace.record
        self._settings = StationSettings.from_dict(workspace.options)
        self._summary: Deferred[Problem] = Deferred(None, self._describe, "Checking the predictors…")
        self._predictors = pmui.MultiChoice(label="Predictors", sizing_mode="stretch_width", margin=(4, 0, 0, 0))
        self._offer_predictors()
        self._predictors.param.watch(lambda event: self._change(predictors=tuple(event.new) or ("none",)), "value")
        self._view = stack(grid(self._inputs(), stack(self._distribution(), self._networks())), self._summary)
        self._change()

    def _change(self, **changes: Any) -> None:
        self._workspace.choose(**changes)
        self._summary.run(partial(_problem, self._record, self._workspace.options))

    def _describe(self, problem: Problem) -> Any:
        forms = ", ".join(form.likelihood.title for form in problem.forms)
        count, target = len(problem.features), problem.settings.target
        plan = f"{forms}: predicts {target} from {count} input{'s' * (count > 1)}, on {len(problem.values):,} rows."
        return Text(text.notice(plan), *(text.notice(note, "warning") for note in problem.notes))

    def _offer_predictors(self) -> None:
        options = self._workspace.options
        others = [name for name in self._record.frame if name != options["target"]]
        named = options.get("predictors")
        self._predictors.param.update(options=others, value=[n for n in others if named is None or n in named])

    def _retarget(self, event: Any) -> None:
        self._workspace.choose(target=event.new, predictors=None, resolution=None)
        self._offer_predictors()
        self._change(predictors=None)

    def _bind(self, name: str, widget: Any) -> Any:
        widget.param.watch(lambda event: self._change(**{name: event.new}), "value")
        return widget

    def _inputs(self) -> Any:
        settings = self._settings
        target = pmui.Select(label="Target", options=list(self._record.frame), value=settings.target, **FIELD)
        target.param.watch(self._retarget, "value")
        choices = {"Automatic": "automatic", "On": "on", "Off": "off"}
        values = dict(zip(choices.values(), (None, True, False), strict=True))
        now = next(name for name, value in values.items() if value is settings.season)
        season = pmui.RadioButtonGroup(options=choices, value=now, size="small", variant="outlined")
        season.param.watch(lambda event: self._change(season=values[event.new]), "value")
        extras = [_labelled("Season", "The time of year, and of day", season)]
        for name, (title, about, usual) in _STEPS.items():
            chosen = list(getattr(settings, name))
            options = {text.number(steps): steps for steps in sorted({*usual, *chosen})}
            buttons = pmui.CheckButtonGroup(options=options, value=chosen, size="small", variant="outlined")
            extras.append(_labelled(title, about, self._bind(name, buttons)))
        label = "If no lags are chosen, check whether a rain gauge's day straddles two"
        extras.append(self._bind("straddle", pmui.Switch(label=label, value=settings.straddle, size="small", margin=0)))
        lead = "Offer every predictor that will be known when you predict. Those that do not help are pruned."
        return card("Target and predictors", target, self._predictors, *extras, lead=lead)

    def _distribution(self) -> Any:
        titles = {"Let the data choose (recommended)": STACKED} | {e.title: name for name, e in LIKELIHOODS.items()}
        choice = pmui.Select(label="Likelihood", options=titles, value=self._settings.likelihood or STACKED, **FIELD)
        count = pmui.IntInput(label="Components", value=self._settings.components, start=2, end=MAX_COMPONENTS, **FIELD)
        about = Text()

        def explain(*_: object) -> None:
            count.visible = choice.value == "mixture"
            about.show(text.note(_STACKED if choice.value == STACKED else f"{LIKELIHOODS[choice.value].description}."))

        choice.param.watch(explain, "value")
        explain()
        lead = "The network predicts a whole distribution for each row. This is its form."
        return card("Distribution", self._bind("likelihood", choice), about, self._bind("components", count), lead=lead)

    def _networks(self) -> Any:
        settings, about = self._settings, Text()
        kind = pmui.Select(
            label="Uncertainty in the weights", options=_UNCERTAINTY_TITLES, value=settings.uncertainty, **FIELD
        )
        label = "Calibrate on rows that each network has not seen"
        calibrate = pmui.Switch(label=label, value=settings.calibrate, size="small", margin=0)

        def explain(*_: object) -> None:
            calibrate.visible = kind.value != "none"
            about.show(text.note(f"{UNCERTAINTIES[kind.value]}."))

        kind.param.watch(explain, "value")
        explain()
        small = {"size": "small", "width": 170}
        units = pmui.IntInput(label="Hidden units", value=settings.hidden_units, start=1, end=MAX_UNITS, **small)
        counts = {str(count): count for count in sorted({4, 10, 20, MAX_RESTARTS, settings.restarts or 10})}
        restarts = pmui.Select(
            label="Restarts", options={"Automatic": 0} | counts, value=settings.restarts or 0, **small
        )
        restarts.param.watch(lambda event: self._change(restarts=event.new or None), "value")
        sizes = row(self._bind("hidden_units", units), restarts)
        return card("Networks", self._bind("uncertainty", kind), about, sizes, self._bind("calibrate", calibrate))

    def __panel__(self) -> Any:
        return self._view


def _labelled(title: str, about: str, control: Any) -> Any:
    return row(Text(text.paragraph(title), text.note(about), styles={"flex": "1 1 200px"}), control)


def view(workspace: Workspace) -> ModelForm:
    return ModelForm(workspace)
