"""A run under other weather: changed rain, PET or temperature, a longer record, or a climate model's predictors."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from raingate.data import Question
from raingate.runs import Run
from raingate.station import Novelty, StationRun
from raingate_dashboard.analysis.weather import Weather, offered
from raingate_dashboard.pages.units import log_switch
from raingate_dashboard.pages.weather import weather_files
from raingate_dashboard.plots.bands import bands
from raingate_dashboard.plots.station import with_novelty
from raingate_dashboard.summaries.outlook import OutlookSummary
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import box, slot
from raingate_dashboard.ui.layout import button, card, grid, plot, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import derived, live_text, rebuilt
from raingate_dashboard.workspace import Workspace

Found = tuple[OutlookSummary, Novelty | None]


def _work(run: Run, weather: Weather) -> Found | None:
    try:
        scenario = weather.scenario(run)
        if not scenario and isinstance(run, StationRun):
            return None
        summary = OutlookSummary.of(run, scenario)
    except Question:  # the files' own part of the page asks it
        return None
    novelty = (
        run.novelty(scenario.record, scenario.historical) if isinstance(run, StationRun) and scenario.record else None
    )
    return summary, novelty


def _unfamiliar(novelty: Novelty) -> Any:
    ranges = novelty.by_predictor.sort_values("furthest", ascending=False).reset_index()
    ranges["share_outside"] = ranges["share_outside"].map("{:.1%}".format)
    ranges.columns = ["Predictor", "Rows outside", "Furthest outside (sd)", "Shift of the mean (sd)"]
    lead = "Beyond its fitted range, a model is guessing. Distances are in standard deviations (sd)."
    return card("How unfamiliar are these predictors?", text.table(ranges.round(2), 2), lead=lead)


def _price(workspace: Workspace, name: str) -> None:
    """Make the scenario an option on the Risk page, unless it is one already."""
    place = workspace.place
    place.risk.begin(place.run, place.shown)
    values = {key: getattr(place.weather, key) for key in Weather.param if key != "name"}
    if not any(values.items() <= option.param.values().items() for option in place.risk.alternatives().values()):
        place.risk.add_option(title=name, **values).reading.adopt(place.weather.reading.options())
    workspace.go("risk")


def _draw(workspace: Workspace, found: Found | None) -> Any:
    if found is None:
        return None
    summary, novelty = found
    place = workspace.place
    prediction = summary.outlook.prediction
    scenario = summary.outlook.scenario
    logarithmic, is_log = log_switch(place)

    def tiles() -> str:
        shown = summary.tiles(place.shown)
        if novelty:
            tone: text.Tone | None = "warning" if novelty.share_outside > 0.05 else None
            shown.append(text.Tile("Outside the fitted range", f"{novelty.share_outside:.1%}", "of rows", tone))
        return text.tiles(shown)

    def figure() -> Any:
        drawn = bands(prediction, place.shown, log=is_log(), baseline=summary.baseline, height=320)
        return plot(with_novelty(drawn, prediction, novelty.distance) if novelty and novelty.share_outside else drawn)

    distances = {"outside_range": novelty.distance.to_numpy()} if novelty else {}
    actions = [
        table_downloads("scenario", lambda: place.shown.table(prediction, scenario=scenario).assign(**distances))
    ]
    if scenario and prediction.index.dtype.kind == "M":
        actions.append(
            button("See the change in loss", partial(_price, workspace, scenario.name), icon="flood", size="small")
        )
        actions.append(button("Put it in a report", partial(workspace.go, "share"), variant="text"))
    plots = card("", row(logarithmic), rebuilt(lambda: (place.shown, is_log()), figure), row(*actions))
    return stack(live_text(tiles), text.note(summary.basis), plots, _unfamiliar(novelty) if novelty else "")


def change_boxes(weather: Weather, names: Sequence[str]) -> list[Any]:
    return [box(slot(weather, name, numeric=True), placeholder="0") for name in names]


def view(workspace: Workspace) -> Any:
    run = workspace.place.run
    weather = workspace.place.weather
    files = weather_files(workspace, weather, lambda: run)
    if isinstance(run, StationRun):
        needed = ", ".join(dict.fromkeys(feature.source for feature in run.model.features if not feature.is_cycle))
        lead = "Predict from another file, such as a climate model's. Calendars of 365 and 360 days are understood."
        controls = card("New predictors", f"The file needs: {needed or 'dates alone'}.", files, lead=lead)
    else:
        lead = "Change every day's weather, as with −10 for a tenth less rain. Or use a file: rain alone will do."
        changes = grid(*change_boxes(weather, offered(run)), least=200, fill=False)
        controls = card("What if the weather were different?", changes, files, lead=lead)
    return stack(
        controls, derived(weather.state, partial(_work, run, weather), partial(_draw, workspace), "Running the model…")
    )
