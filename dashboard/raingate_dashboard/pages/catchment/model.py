"""Choosing a catchment model. Controls show the settings with their defaults filled in: what you see is what runs."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate.catchment import (
    AUTOCORRELATIONS,
    ERROR_MODELS,
    MAX_BUDGET,
    MAX_EXPERTS,
    PREDICTORS,
    RECOMMENDED_EXPERTS,
    SAMPLERS,
    CatchmentModel,
    CatchmentSettings,
    gate,
)
from raingate.data import read_numbers
from raingate.errors import InputError
from raingate.experts import EXPERTS, all_experts
from raingate_dashboard.pages.catchment.priors import PriorEditor
from raingate_dashboard.plots.palette import expert_colour
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import FIELD, Text, card, grid, row, stack, tabs
from raingate_dashboard.workspace import Workspace

PERSISTENCE = {"Allow for it (recommended)": "scaled", "Ignore it": "none", "Fit it: AR(1)": "ar1"}
SAMPLER_TITLES = {
    "adaptive": "Adaptive, with jumps (recommended)",
    "haario": "Adaptive Metropolis alone",
    "block": "Fixed block random walk",
    "one-at-a-time": "One parameter at a time",
}
_RAIN_ERRORS = {"Rain is exact": "none", "Infer its error": "infer", "Error of a given size": "given"}


def resolve(workspace: Workspace) -> CatchmentModel:
    """The model that the options describe. Priors of parameters that it no longer has are dropped."""
    record, settings = workspace.record, CatchmentSettings.from_dict(workspace.options)
    assert record is not None
    model = CatchmentModel(record, settings.replace(priors={}))
    names = {name for unknown in model.parameters for name in (unknown.name, unknown.parameter.name)}
    priors = {name: prior for name, prior in settings.priors.items() if name in names}
    if priors != settings.priors:
        workspace.choose(priors=priors)
    return CatchmentModel(record, settings.replace(priors=priors)) if priors else model


class ModelForm(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._settings = CatchmentSettings.from_dict(workspace.options)
        self._model: CatchmentModel | None = None
        self._followers: list[Callable[[CatchmentSettings], object]] = []
        self._following = False
        self._summary = Text()
        self._priors = PriorEditor(workspace, self._change)
        self._change()
        sections = {"Experts and errors": self._structure, "Priors": lambda: self._priors}
        self._view = stack(self._summary, tabs(sections | {"Inputs and sampler": self._further}), gap=6)

    def _change(self, **changes: Any) -> None:
        if self._following:
            return
        self._workspace.choose(**changes)
        try:
            self._model = model = resolve(self._workspace)
            self._settings = model.settings
            self._summary.show(text.notice(f"{model.title}: {len(model.free)} parameters to fit."))
            self._priors.show(model)
        except InputError as error:
            self._summary.show(text.notice(error, "error"))
            with suppress(InputError):
                self._settings = CatchmentSettings.from_dict(self._settings.to_dict() | self._workspace.options)
        for follower in self._followers:
            self._call(follower)

    def _call(self, follower: Callable[[CatchmentSettings], object]) -> None:
        self._following = True
        try:
            follower(self._settings)
        finally:
            self._following = False

    def _follow(self, follower: Callable[[CatchmentSettings], object]) -> None:
        """Keep part of the page in step with the settings."""
        self._followers.append(follower)
        self._call(follower)

    def _bind(self, name: str, widget: Any) -> Any:
        self._follow(lambda now: getattr(now, name) is None or widget.param.update(value=getattr(now, name)))
        widget.param.watch(lambda event: self._change(**{name: event.new}), "value")
        return widget

    def _explain(self, describe: Callable[[CatchmentSettings], str]) -> Text:
        pane = Text()
        self._follow(lambda now: pane.show(describe(now)))
        return pane

    def _structure(self) -> Any:
        titles = {model.title: name for name, model in ERROR_MODELS.items()}

        def about_errors(now: CatchmentSettings) -> str:
            errors = ERROR_MODELS.get(now.likelihood or "")
            return text.note(errors.description) + text.formulas(errors.equations) if errors else ""

        errors = card(
            "Errors",
            self._bind("likelihood", pmui.Select(label="Likelihood", options=titles, **FIELD)),
            self._explain(about_errors),
            self._bind("autocorrelation", pmui.Select(label="Day-to-day persistence", options=PERSISTENCE, **FIELD)),
            self._explain(lambda now: text.note(AUTOCORRELATIONS[now.autocorrelation])),
            lead="How observed flow scatters about a model's flow. This sets the error bars.",
        )
        return stack(self._experts(), grid(errors, self._gate()))

    @property
    def _names(self) -> tuple[str, ...]:
        return self._settings.experts or RECOMMENDED_EXPERTS

    def _experts(self) -> Any:
        def recount(event: Any) -> None:
            names = (self._names + self._names[-1:] * MAX_EXPERTS)[: event.new]
            self._change(experts=names, hierarchy=self._settings.hierarchy and event.new > 2)

        counts = {f"{n} expert{'s' * (n > 1)}": n for n in range(1, MAX_EXPERTS + 1)}
        count = pmui.RadioButtonGroup(options=counts, value=len(self._names), size="small", variant="outlined")
        count.param.watch(recount, "value")
        lead = "An expert is a simple runoff model. With several, a gate learns which one to believe on each day."
        heading = Text(text.heading("Experts", lead), styles={"flex": "1 1 300px"})
        return card("", row(heading, count), grid(*map(self._expert, range(MAX_EXPERTS)), least=270))

    def _expert(self, position: int) -> Any:
        def replace(event: Any) -> None:
            self._change(experts=(*self._names[:position], event.new, *self._names[position + 1 :]))

        def follow(_: CatchmentSettings) -> None:
            column.visible = position < len(self._names)
            if column.visible and (expert := EXPERTS.get(self._names[position])):
                choice.value = expert.name
                about.show(text.note(expert.description), text.formulas(expert.equations))

        titles = {expert.title: name for name, expert in all_experts().items()}
        choice, about = pmui.Select(label=f"Expert {position + 1}", options=titles, **FIELD), Text()
        edge = {"border-top": f"4px solid {expert_colour(position)}", "padding-top": "12px"}
        column = stack(choice, about, gap=8, styles=edge)
        self._follow(follow)
        choice.param.watch(replace, "value")
        return column

    def _gate(self) -> Any:
        assert self._workspace.record is not None
        own = [name for name, column in self._workspace.record.columns.items() if column.role != "flow"]
        options = {title: name for name, title in PREDICTORS.items()} | {f"Column: {name}": name for name in own}
        predictors = pmui.MultiChoice(
            label="What the gate sees", options=options, sizing_mode="stretch_width", margin=0
        )
        predictors.param.watch(lambda event: self._change(gate=tuple(event.new) or ("none",)), "value")
        hierarchy = pmui.Switch(label="Two levels: choose a pair, then one of the pair", size="small", margin=0)
        lead = "It shares each day among the experts, without seeing observed flow."
        whole = card("Gate", predictors, self._bind("hierarchy", hierarchy), text.formulas(gate.EQUATIONS), lead=lead)

        def follow(now: CatchmentSettings) -> None:
            predictors.value = [name for name in now.gate if name != "none"]
            whole.visible, hierarchy.visible = len(self._names) > 1, len(self._names) > 2

        self._follow(follow)
        return whole

    def _further(self) -> Any:
        samplers = {SAMPLER_TITLES.get(name, name): name for name in SAMPLERS}
        budget = pmui.IntInput(label="Budget (model runs)", start=1000, end=MAX_BUDGET, step=500_000, **FIELD)
        sampler = card(
            "Sampler",
            self._bind("sampler", pmui.Select(label="Sampler", options=samplers, **FIELD)),
            self._explain(lambda now: text.note(SAMPLERS[now.sampler])),
            self._bind("budget", budget),
            lead="The fit ends when it has converged, or when its budget is spent.",
        )
        offset = pmui.FloatInput(label="Offset added to flow before Box-Cox or log (mm/day)", start=0, **FIELD)
        inputs = card(
            "Snow, warm-up and low flow",
            self._bind("snow", pmui.Switch(label="A degree-day snow store before the experts", size="small", margin=0)),
            self._bind("warm_up", pmui.IntInput(label="Warm-up (days)", start=0, **FIELD)),
            self._bind("offset", offset),
            lead="Snow is switched on for you where temperature shows that it matters.",
        )
        return grid(self._rain_error(), inputs, sampler, self._topography())

    def _rain_error(self) -> Any:
        now = self._settings.rain_error
        given = now not in _RAIN_ERRORS.values()
        choice = pmui.Select(label="Rain error", options=_RAIN_ERRORS, value="given" if given else now, **FIELD)
        spread = pmui.TextInput(label="Spread (0.3 is about ±30%)", value=now if given else "0.3", **FIELD)
        spread.visible = given

        def change(_: object) -> None:
            spread.visible = choice.value == "given"
            self._change(rain_error=spread.value if spread.visible else choice.value)

        for widget in (choice, spread):
            widget.param.watch(change, "value")
        lead = "Gauges misjudge storms. Each storm can get a random multiplier, which is carried into the bands."
        return card("Uncertain rain", choice, spread, lead=lead)

    def _topography(self) -> Any:
        def change(event: Any) -> None:
            try:
                numbers = read_numbers(event.new).to_numpy().ravel() if event.new.strip() else ()
            except InputError as error:
                self._summary.show(text.notice(error, "error"))
            else:
                self._change(topographic_index=tuple(map(float, numbers)))

        now = self._settings.topographic_index
        lines = "\n".join(f"{index:g}, {area:g}" for index, area in zip(now[::2], now[1::2], strict=False))
        box = pmui.TextAreaInput(label="Index, area: one class a line", value=lines, rows=4, **FIELD)
        box.param.watch(change, "value")
        lead = "Used by TOPMODEL experts only. Left empty, a gamma distribution is assumed."
        return card("Topographic index", box, lead=lead)

    def __panel__(self) -> Any:
        return self._view


def _warm(workspace: Workspace) -> None:
    """The first model in a process loads its kernels, which is too slow for the event loop."""
    assert workspace.record is not None
    with suppress(InputError):  # the form reports it
        CatchmentModel(workspace.record, CatchmentSettings.from_dict(workspace.options))


def view(workspace: Workspace) -> Any:
    return Deferred(partial(_warm, workspace), lambda _: ModelForm(workspace), "Looking at the record…")
