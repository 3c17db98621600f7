"""Options and scenarios, set beside the page's baseline on the same random numbers."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from raingate.data.limits import MAX_BYTES
from raingate.errors import InputError
from raingate.risk import wording
from raingate.risk.assessment import assess
from raingate.risk.options import BASELINE, MAX_OPTIONS, difference, side_by_side
from raingate.risk.results import Assessment
from raingate.runs.run import Run
from raingate_dashboard.pages.risk.controls import FIELD, NUMBER
from raingate_dashboard.pages.risk.simulation import Outcome, Simulator
from raingate_dashboard.plots.risk import BENEFIT_KEY, benefit_figure
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import button, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload, table_downloads

Rows = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Alternative:
    threshold_shift: float
    rain_change: float  # in per cent
    cost: float
    files: tuple[tuple[str, bytes], ...]

    def changes(self, threshold: float) -> dict[str, Any]:
        """To the loss settings of a baseline with this threshold."""
        changes = {"threshold": threshold + self.threshold_shift, "rain_scale": 1 + self.rain_change / 100}
        return changes | ({"start": None} if self.files else {})


def options_table(baseline: Assessment, rows: Rows) -> pd.DataFrame:
    money = partial(wording.money, currency=baseline.settings.currency)
    lines = [("", BASELINE, money(baseline.expected_annual), "", "", "")]
    for number, (name, found) in enumerate(rows.items(), 1):
        benefit = f"{money(found['benefit'])} ± {money(1.96 * found['benefit_se'], digits=1)}"
        expected, cost, net = (money(found[amount]) for amount in ("expected_annual", "cost", "net_benefit"))
        lines.append((str(number), name, expected, benefit, cost, net))
    return pd.DataFrame(lines, columns=["", "Option", "Expected yearly loss", "Loss avoided", "Cost", "Net benefit"])


class Alternatives(pn.viewable.Viewer):
    def __init__(self, run: Run, simulator: Simulator) -> None:
        super().__init__()
        self._simulator, self._catchment = simulator, run.settings.kind == "catchment"
        self._baseline: Outcome | None = None
        self.added: dict[str, Alternative] = {}
        self._known: dict[Alternative, dict[str, float]] = {}
        self._files: tuple[tuple[str, bytes], ...] = ()
        self._name = pmui.TextInput(label="Name", placeholder="Higher levee", max_length=60, **FIELD)
        self._shift = pmui.FloatInput(label="Move threshold by", value=0, step=1, **NUMBER)
        self._rain = pmui.FloatInput(label="Change in rain (%)", value=0, start=-100, end=900, step=5, **NUMBER)
        self._cost = pmui.FloatInput(label="Cost a year", value=0, start=0, step=1000, **NUMBER)
        self._chosen, self._fault, self._removers = text.Text(sizing_mode=None), text.Text(), row()
        self._results: Deferred[tuple[Outcome, Rows]] = Deferred(None, self._draw, "Comparing the options…")
        self._shown = stack(self._results, visible=False)

    def set_baseline(self, outcome: Outcome | None) -> None:
        """None while the baseline is changing."""
        self._baseline, self._known = outcome, {}
        self._refresh()

    def _choose_files(self, files: dict[str, bytes]) -> None:
        self._files = tuple(files.items())
        self._chosen.show(text.note(", ".join(files)) if files else "")

    def _add(self) -> None:
        option = Alternative(self._shift.value or 0, self._rain.value or 0, self._cost.value or 0, self._files)
        name = self._name.value.strip() or f"Option {len(self.added) + 1}"
        problems = {
            "Move the threshold, change the rain or upload a file first.": not (
                option.threshold_shift or option.rain_change or option.files
            ),
            "That name is taken.": name in (BASELINE, *self.added),
            f"Remove an option first: the limit is {MAX_OPTIONS}.": len(self.added) >= MAX_OPTIONS,
        }
        self._fault.show(*(text.notice(message, "warning") for message, found in problems.items() if found))
        if not any(problems.values()):
            self.added[name] = option
            self._name.value, self._shift.value, self._rain.value, self._cost.value = "", 0, 0, 0
            self._choose_files({})
            self._list()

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
        if self._baseline and self.added:
            self._results.run(partial(self._compare, self._baseline, dict(self.added), self._known))

    def _compare(
        self, baseline: Outcome, alternatives: dict[str, Alternative], known: dict[Alternative, dict[str, float]]
    ) -> tuple[Outcome, Rows]:
        def give_way(_: float) -> None:
            if self._baseline is not baseline:
                raise InputError("The baseline has changed.")

        for name, option in alternatives.items():
            if option not in known:
                try:
                    settings = baseline.request.settings.replace(**option.changes(baseline.assessment.threshold))
                    source = self._simulator.source(replace(baseline.request, settings=settings, files=option.files))
                    known[option] = difference(assess(source, settings, give_way), baseline.assessment, option.cost)
                except InputError as error:
                    raise InputError(f"{name}: {error}") from error
        return baseline, {name: known[option] for name, option in alternatives.items()}

    def _draw(self, result: tuple[Outcome, Rows]) -> Any:
        baseline, rows = result[0].assessment, result[1]
        sentences = (wording.option_sentence(name, found, baseline.settings.currency) for name, found in rows.items())
        return stack(
            text.Text(*map(text.paragraph, sentences)),
            text.key(BENEFIT_KEY),
            benefit_figure(rows, baseline),
            text.table(options_table(baseline, rows)),
            table_downloads("options", lambda: side_by_side(baseline, rows)),
            gap=12,
        )

    def __panel__(self) -> Any:
        label = "Other weather" if self._catchment else "Other predictors"
        upload = Upload(
            self._choose_files, MAX_BYTES, label=f"{label} (file)", multiple=True, variant="outlined", size="small"
        )
        return card(
            "Options and scenarios",
            grid(self._name, self._shift, self._rain, self._cost, least=150, gap=10),
            row(button("Add to the comparison", self._add, size="small"), upload, self._chosen),
            self._fault,
            self._shown,
            self._removers,
            lead="Try a higher levee, wetter rain or a climate model's file, each on the baseline's random numbers.",
        )
