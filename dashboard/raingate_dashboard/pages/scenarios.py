"""A run under other weather: changed rain, PET or temperature, a longer record, or a climate model's predictors."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate.prediction import Scenario, labelled
from raingate.runs import Run
from raingate.station import Novelty, StationRun
from raingate_dashboard.pages.weather import WeatherFiles
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import opening_range
from raingate_dashboard.plots.series import Series, time_figure
from raingate_dashboard.summaries.outlook import OutlookSummary, outlook_figures
from raingate_dashboard.ui import adjustments, text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.band_view import log_switch
from raingate_dashboard.ui.layout import button, card, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.workspace import Workspace

_PER_CENT = {"start": -50, "end": 50, "step": 1, "format": "0"}
_SLIDERS = {
    "rain_scale": _PER_CENT | {"value": -10},
    "pet_scale": _PER_CENT | {"value": 0},
    "temp_shift": {"start": -3, "end": 6, "step": 0.5, "value": 0, "format": "0.0"},
}

Found = tuple[Scenario, OutlookSummary, Novelty | None]


def _work(run: Run, scenario: Scenario) -> Found:
    novelty = None
    if isinstance(run, StationRun) and scenario.record:
        novelty = run.novelty(scenario.record, scenario.historical)
    return scenario, OutlookSummary.of(run, scenario), novelty


def _unfamiliar(novelty: Novelty) -> Any:
    ranges = novelty.by_predictor.sort_values("furthest", ascending=False).reset_index()
    ranges["share_outside"] = ranges["share_outside"].map("{:.1%}".format)
    ranges.columns = ["Predictor", "Rows outside", "Furthest outside (sd)", "Shift of the mean (sd)"]
    lead = "Beyond its fitted range, a model is guessing. Distances are in standard deviations (sd)."
    return card("How unfamiliar are these predictors?", text.table(ranges.round(2), 2), lead=lead)


class Scenarios(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace, run: Run) -> None:
        super().__init__()
        self._workspace, self._run = workspace, run
        self._files = WeatherFiles(run, self._use_files)
        self._changes = {
            name: pmui.FloatSlider(label=adjustments.LABELS[name], width=220, **_SLIDERS[name])
            for name in adjustments.offered(run)
        }
        for control in self._changes.values():
            control.param.watch(self._refresh, "value_throttled")
        self._result: Deferred[Found] = Deferred(None, self._draw, "Running the model…")
        self._shown = stack(self._result)
        self._refresh()

    def _use_files(self) -> None:
        for control in self._changes.values():
            control.value = 0
        self._refresh()

    def _refresh(self, *_: object) -> None:
        files, self._workspace.scenario = self._files.scenario, None
        self._shown.visible = files is not None and bool(files or self._changes)
        if files is not None and self._shown.visible:
            scenario = adjustments.adjusted(files, {name: control.value for name, control in self._changes.items()})
            self._workspace.scenario = self._run, scenario
            self._result.run(partial(_work, self._run, scenario))

    def _price(self, scenario: Scenario) -> None:
        self._workspace.go("risk")
        self._workspace.risk.take_up(scenario)

    def _draw(self, found: Found) -> Any:
        scenario, outlook, novelty = found
        prediction, tiles = outlook.bands.prediction, outlook.tiles
        x_range = opening_range(prediction.index, prediction.period)
        drawn, key = outlook_figures(outlook.bands, x_range, 320)
        figures = [series.figure for series in drawn.values()]
        if novelty:
            tone: text.Tone | None = "warning" if novelty.share_outside > 0.05 else None
            tiles = [*tiles, text.Tile("Outside the fitted range", f"{novelty.share_outside:.1%}", "of rows", tone)]
        if novelty and novelty.share_outside:
            strip = time_figure(prediction.index, "Outside (sd)", 130, x_range, y_range=(0, novelty.distance.max()))
            Series(strip, prediction.index, distance=novelty.distance.to_numpy()).bars("distance", palette.TRUTH)
            strip.yaxis.ticker.desired_num_ticks = 3
            for above in figures:
                above.xaxis.visible = False
            figures.append(strip)
            key["How far a predictor lies outside its fitted range"] = palette.TRUTH
        distances = {"outside_range": novelty.distance.to_numpy()} if novelty else {}
        actions = [
            table_downloads(
                "scenario", lambda: labelled(prediction.to_frame().assign(**distances), prediction, scenario)
            )
        ]
        if scenario and prediction.index.dtype.kind == "M":
            actions.append(button("See the change in loss", partial(self._price, scenario), icon="flood", size="small"))
            actions.append(button("Put it in a report", partial(self._workspace.go, "share"), variant="text"))
        top = row(text.key(key), log_switch(drawn, on=prediction.is_flow))
        plots = card("", top, stack(*figures, gap=0), row(*actions))
        return stack(text.tiles(tiles), text.note(outlook.basis), plots, _unfamiliar(novelty) if novelty else "")

    def __panel__(self) -> Any:
        if isinstance(self._run, StationRun):
            needed = ", ".join(dict.fromkeys(f.source for f in self._run.model.features if not f.is_cycle))
            lead = "Predict from another file, such as a climate model's. Calendars of 365 and 360 days are understood."
            controls = card("New predictors", f"The file needs: {needed or 'dates alone'}.", self._files, lead=lead)
        else:
            lead = "Change every day's weather, or use a file of other weather. Rain alone will do."
            controls = card(
                "What if the weather were different?", row(*self._changes.values(), gap=28), self._files, lead=lead
            )
        return stack(controls, self._shown)


def view(workspace: Workspace) -> Scenarios:
    assert workspace.run is not None
    return Scenarios(workspace, workspace.run)
