"""Options and scenarios, set beside the page's baseline on the same random numbers."""

import math
from functools import lru_cache, partial
from typing import Any

from raingate.data import with_unit
from raingate.errors import InputError
from raingate.risk import MAX_OPTIONS, Costs, Difference, assess_option, side_by_side, wording
from raingate_dashboard.analysis.numbers import written
from raingate_dashboard.analysis.risk import Option
from raingate_dashboard.analysis.weather import offered
from raingate_dashboard.labels import LABELS, with_labels
from raingate_dashboard.pages.risk.controls import box_unit
from raingate_dashboard.pages.risk.simulation import Outcome, Simulator, rain_run
from raingate_dashboard.pages.scenarios import change_boxes
from raingate_dashboard.pages.weather import weather_files
from raingate_dashboard.plots.risk import benefits
from raingate_dashboard.summaries.risk import options_table
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import box, slot
from raingate_dashboard.ui.layout import Text, button, card, grid, plot, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import derived, only_when, rebuilt
from raingate_dashboard.workspace import Workspace

Found = tuple[Outcome, dict[str, Difference | str]]  # an option that cannot be assessed gives the reason


def _editor(simulator: Simulator, workspace: Workspace | None, option: Option) -> Any:
    place = simulator.place

    def number(name: str, usual: str = "0") -> Any:
        return box(slot(option, name, numeric=True), placeholder=usual)

    boxes = [
        box(slot(option, "title"), placeholder="Higher levee"),
        box(slot(option, "shift", numeric=True), lambda: with_unit(LABELS["shift"], box_unit(place)), placeholder="0"),
        *change_boxes(option, offered(place.run) or ["rain_change"]),
        number("capital"),
        number("cost"),
        only_when(lambda: option.capital.strip(), number("life", written(Costs.life))),
        only_when(lambda: option.capital.strip(), number("discount", written(Costs.discount))),
    ]
    files = weather_files(workspace, option, lambda: rain_run(place, simulator.find) or place.run) if workspace else ""
    remove = button("Remove", partial(place.risk.remove_option, option), variant="text", size="small", icon="close")
    return card("", grid(*boxes, least=190, gap=10, fill=False), files, row(remove))


def _draw(found: Found | None) -> Any:
    if found is None:
        return None
    baseline = found[0].assessment
    faults = [text.notice(f"{name}: {fault}", "warning") for name, fault in found[1].items() if isinstance(fault, str)]
    rows = {name: result for name, result in found[1].items() if not isinstance(result, str)}
    if not rows:
        return stack(*faults)
    compared = {name: result for name, result in rows.items() if not math.isnan(result["benefit"])}
    sentences = (wording.option_sentence(name, result, baseline.settings.currency) for name, result in rows.items())
    return stack(
        *faults,
        Text(*map(text.paragraph, sentences)),
        plot(benefits(compared, baseline)) if compared else "",
        text.table(options_table(baseline, rows)),
        table_downloads("options", lambda: baseline.labelled(side_by_side(baseline, rows))),
        gap=12,
    )


def options_card(simulator: Simulator, workspace: Workspace | None = None) -> Any:
    """Without a workspace, as in a brief, options cannot have files."""
    place = simulator.place
    risk = place.risk

    @lru_cache(maxsize=2 * MAX_OPTIONS)
    def assess(baseline: Outcome, option: Option, _state: str) -> Difference | str:
        def give_way(_: float) -> None:
            if simulator.finished is not baseline:
                raise InputError("The baseline has changed.")

        try:
            weather_for = baseline.subject.rain or place.run
            changes = risk.changes(option, place.run, weather_for, place.shown, baseline.assessment.settings)
            return assess_option(baseline.subject, baseline.source, baseline.assessment, changes, give_way)
        except InputError as error:
            return with_labels(error)

    def work() -> Found | None:
        options = risk.alternatives()
        if not (options and (baseline := simulator.finished)):
            return None
        return baseline, {name: assess(baseline, option, option.state()) for name, option in options.items()}

    def state() -> object:
        return simulator.finished, [option.state() for option in risk.alternatives().values()]

    def editors() -> Any:
        return stack(*(_editor(simulator, workspace, option) for option in risk.alternatives().values()), gap=10)

    add = button("Add an option", risk.add_option, size="small", icon="add")
    lead = (
        "Is a higher levee worth its cost? What would wetter rain, or a climate model's future, add? "
        "A levee stops the events up to its new threshold, and leaves larger ones as costly."
    )
    return card(
        "Options and scenarios",
        rebuilt(lambda: risk.option_ids, editors),
        only_when(lambda: len(risk.option_ids) < MAX_OPTIONS, row(add)),
        derived(state, work, _draw, "Comparing the options…"),
        lead=lead,
    )
