"""Options and scenarios, set beside the page's baseline on the same random numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import panel as pn
import panel_material_ui as pmui

from raingate.errors import InputError
from raingate.prediction import Prediction, Scenario
from raingate.risk import (
    BASELINE,
    MAX_OPTIONS,
    Costs,
    Difference,
    LossSettings,
    assess_option,
    find_threshold,
    level_unit,
    side_by_side,
    wording,
)
from raingate.runs import Run
from raingate_dashboard.jobs.store import unused_name
from raingate_dashboard.pages.risk.simulation import Outcome
from raingate_dashboard.pages.weather import WeatherFiles
from raingate_dashboard.plots.risk import benefit_figure, benefit_key
from raingate_dashboard.summaries.risk import Rows, options_table
from raingate_dashboard.ui import adjustments, link, text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import FIELD, NUMBER, Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import table_downloads

_LONGEST_NAME = 60


@dataclass(frozen=True)
class Alternative:
    scenario: Scenario
    shift: float = 0.0  # of the threshold, in the record's unit, so that it outlasts a change of the unit on show
    costs: Costs = field(default_factory=Costs)

    def changes(self, fitted: Prediction, baseline: LossSettings) -> dict[str, Any]:
        """As `compare_options` takes them."""
        threshold = find_threshold(fitted, baseline) + self.shift * level_unit(fitted, baseline).factor
        moved = {"threshold": float(f"{threshold:.10g}")} if self.shift else {}
        costs = self.costs.to_dict() if self.costs.capital else {"cost": self.costs.cost}
        return moved | ({"scenario": self.scenario} if self.scenario else {}) | costs

    def to_link(self) -> list[float]:
        rain, pet, warming = (adjustments.change_in(self.scenario, name) for name in adjustments.LABELS)
        return [self.shift, rain, pet, *self.costs.to_dict().values(), *[warming] * bool(warming)]

    @classmethod
    def from_link(cls, numbers: Any) -> Self:
        try:
            shift, rain, pet, cost, capital, life, discount, *warming = map(float, numbers)
            changes = dict(zip(adjustments.LABELS, (rain, pet, *(warming or [0.0])), strict=True))
            costs = Costs(cost=cost, capital=capital, life=life, discount=discount)
            return cls(adjustments.adjusted(Scenario(), changes), shift, costs)
        except (TypeError, ValueError, OverflowError):
            raise InputError(link.DAMAGED) from None


class Alternatives(pn.viewable.Viewer):
    def __init__(self, run: Run, carried: Mapping[str, Any]) -> None:
        """``carried`` holds the options of a link."""
        super().__init__()
        self._run, self._factor = run, 1.0
        self._baseline: Outcome | None = None
        self.added: dict[str, Alternative] = {}
        self._known: dict[Alternative, Difference] = {}
        self._name = pmui.TextInput(label="Name", placeholder="Higher levee", max_length=_LONGEST_NAME, **FIELD)
        self._shift = pmui.FloatInput(label="Move threshold by", value=0, step=1, **NUMBER)
        self._rain = pmui.FloatInput(label="Change in rain (%)", value=0, start=-100, end=900, step=5, **NUMBER)
        can_warm = "temp_shift" in adjustments.offered(run)
        self._warming = pmui.FloatInput(label="Warming (°C)", value=0, start=-20, end=20, visible=can_warm, **NUMBER)
        money, terms = {"value": 0, "start": 0} | NUMBER, {"visible": False} | NUMBER
        self._costs = {
            "capital": pmui.FloatInput(label="Cost to build", step=10_000, **money),
            "cost": pmui.FloatInput(label="Cost a year", step=1000, **money),
            "life": pmui.FloatInput(label="Lasts (years)", value=Costs.life, start=1, end=1000, step=5, **terms),
            "discount": pmui.FloatInput(label="Discount rate (%)", value=Costs.discount, start=0, end=100, **terms),
        }
        self._costs["capital"].param.watch(self._show_terms, "value")
        self._files = WeatherFiles(run, size="small")
        self._now, self._fault, self._waiting, self._removers = Text(), Text(), Text(), row()
        self._results: Deferred[tuple[Outcome, Rows]] = Deferred(None, self._draw, "Comparing the options…")
        self._shown = stack(self._results, visible=False)
        for name, numbers in list(carried.items())[:MAX_OPTIONS]:
            self.add(name, Alternative.from_link(numbers))

    def set_baseline(self, outcome: Outcome | None) -> None:
        """None while the baseline is changing."""
        self._baseline, self._known = outcome, {}
        self._refresh()

    def reflect(self, outcome: Outcome) -> None:
        """Keep the form in step with the baseline, from its first answer on."""
        assessment, weather_for = outcome.assessment, outcome.subject.rain or self._run
        self._factor = level_unit(self._run.prediction, assessment.settings).factor
        self._shift.label = "Move threshold by" + f" ({assessment.unit})" * bool(assessment.unit)
        now = wording.level(assessment, assessment.threshold)
        levee = "A levee that moves this stops the events in between, and leaves larger ones as costly."
        self._now.show(text.note(f"Losses now start at {now}. {levee}"))
        if weather_for is not self._files.run:
            self._files.use_for(weather_for)

    def add(self, name: str, option: Alternative) -> None:
        if len(self.added) >= MAX_OPTIONS:
            self._fault.show(text.notice(f"Remove an option first: the limit is {MAX_OPTIONS}.", "warning"))
        else:
            self.added[unused_name(name[:_LONGEST_NAME], {BASELINE, *self.added})] = option
            self._list()

    def _show_terms(self, event: Any) -> None:
        self._costs["life"].visible = self._costs["discount"].visible = bool(event.new)

    def _entered(self) -> Alternative:
        if (files := self._files.scenario) is None:
            raise InputError("The files are not ready. See the message under them, or clear them.")
        changes = {"rain_scale": self._rain.value or 0, "temp_shift": self._warming.value or 0}
        scenario = adjustments.adjusted(files, changes)
        if not (scenario or self._shift.value):
            raise InputError("Move the threshold, change the weather or upload a file first.")
        costs = Costs(**{name: widget.value or 0 for name, widget in self._costs.items()})
        return Alternative(scenario, (self._shift.value or 0) / self._factor, costs)

    def _add(self) -> None:
        try:
            option = self._entered()
        except InputError as error:
            self._fault.show(text.notice(error, "warning"))
            return
        self._fault.show()
        usual_name = option.scenario.name if option.scenario else f"Option {len(self.added) + 1}"
        self.add(self._name.value.strip() or usual_name, option)
        self._name.value = ""
        for widget in (self._shift, self._rain, self._warming, self._costs["capital"], self._costs["cost"]):
            widget.value = 0
        if option.scenario.record:
            self._files.clear()

    def _remove(self, name: str) -> None:
        self.added.pop(name, None)
        self._list()

    def _list(self) -> None:
        remove = partial(button, variant="text", size="small", icon="close")
        names = enumerate(self.added, 1)
        self._removers.objects = [remove(f"Remove {number}", partial(self._remove, name)) for number, name in names]
        self._refresh()

    def _refresh(self) -> None:
        self._shown.visible = bool(self._baseline and self.added)
        self._waiting.show(text.note("These follow the baseline…") if self.added and not self._baseline else "")
        if self._baseline and self.added:
            self._results.run(partial(self._compare, self._baseline, dict(self.added), self._known))

    def _compare(
        self, baseline: Outcome, alternatives: dict[str, Alternative], known: dict[Alternative, Difference]
    ) -> tuple[Outcome, Rows]:
        def give_way(_: float) -> None:
            if self._baseline is not baseline:
                raise InputError("The baseline has changed.")

        for name, option in alternatives.items():
            if option not in known:
                try:
                    changes = option.changes(self._run.prediction, baseline.assessment.settings)
                    known[option] = assess_option(
                        baseline.subject, baseline.source, baseline.assessment, changes, give_way
                    )
                except InputError as error:
                    raise InputError(f"{name}: {error}") from error
        return baseline, {name: known[option] for name, option in alternatives.items()}

    def _draw(self, result: tuple[Outcome, Rows]) -> Any:
        baseline, rows = result[0].assessment, result[1]
        compared = {name: found for name, found in rows.items() if not math.isnan(found["benefit"])}
        sentences = (wording.option_sentence(name, found, baseline.settings.currency) for name, found in rows.items())
        return stack(
            Text(*map(text.paragraph, sentences)),
            *([text.key(benefit_key(compared)), benefit_figure(compared, baseline)] if compared else []),
            text.table(options_table(baseline, rows)),
            table_downloads("options", lambda: baseline.labelled(side_by_side(baseline, rows))),
            gap=12,
        )

    def __panel__(self) -> Any:
        return card(
            "Options and scenarios",
            grid(
                self._name, self._shift, self._rain, self._warming, *self._costs.values(), least=210, gap=10, fill=False
            ),
            self._now,
            self._files,
            row(button("Add to the comparison", self._add, size="small")),
            self._fault,
            self._waiting,
            self._shown,
            self._removers,
            lead="Is a higher levee worth its cost? What would wetter rain, or a climate model's future, add?",
        )
