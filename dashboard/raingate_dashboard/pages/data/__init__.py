"""The Data page: pick a demo or upload files, answer what they leave open, and set the periods."""

from functools import partial
from typing import Any

from raingate.data import MAX_BYTES, Record
from raingate.errors import InputError
from raingate.workflows import DEMOS
from raingate_dashboard.analysis.tree import CATCHMENT, Analysis
from raingate_dashboard.pages.data import controls
from raingate_dashboard.pages.data.overview import Overview
from raingate_dashboard.pages.data.periods import periods_card, split_of
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import Slot, choice, slot, tabs
from raingate_dashboard.ui.layout import Text, beside, button, card, row, stack
from raingate_dashboard.ui.transfer import Upload
from raingate_dashboard.ui.views import derived, on_change, only_when, rebuilt
from raingate_dashboard.workspace import Workspace

_FORMATS = (
    "CSV, text, Excel or NetCDF, as you or your agency saved them: CAMELS, Caravan, USGS, GRDC, NRFA, BoM, SILO, "
    f"NOAA, ECA&D and more. Separate rain, PET and flow files are joined on their dates. Up to {MAX_BYTES // 10**6} MB."
)


def target_choice(analysis: Analysis, record: Record) -> Any:
    targets = {"River flow, with a catchment model": CATCHMENT} | {
        f"{name}, as a station": name for name in record.columns
    }
    where = slot(analysis, "target")._replace(get=lambda: analysis.target_in(record))
    return choice(where, targets, sizing_mode=None, width=300)


def _source_card(workspace: Workspace) -> Any:
    analysis = workspace.analysis
    source = analysis.source

    def add(entries: list[Any]) -> None:
        source.files = list((dict(source.files) | dict(entries)).items())

    def remove(name: str) -> None:
        source.files = [entry for entry in source.files if entry[0] != name]

    def chips() -> Any:
        style = {"end_icon": "close", "variant": "outlined", "size": "small"}
        files = [button(name, partial(remove, name), **style) for name, _ in source.files]
        return (
            row(*files, Upload("Add a file", partial(workspace.keep_files, done=add), MAX_BYTES), gap=8)
            if files
            else None
        )

    replace_all = partial(workspace.keep_files, done=lambda entries: analysis.start_from(None, files=entries))
    demo = Slot(lambda: source.demo, lambda name: analysis.use_demo(name) if name else None, "Demo")
    demos = choice(
        demo, {"Choose…": ""} | {one.title: name for name, one in DEMOS.items()}, sizing_mode=None, width=240
    )
    first = row(Upload("Upload files", replace_all, MAX_BYTES, filled=True), demos)
    options = only_when(lambda: analysis.has_data, controls.options_view(analysis.reading))
    return card("", first, rebuilt(source.state, chips), text.note(_FORMATS), options)


def _overview(analysis: Analysis) -> Overview | InputError | None:
    try:
        return Overview(analysis.record()) if analysis.has_data else None
    except InputError as error:
        return error


def _checks(analysis: Analysis, overview: Overview) -> Any:
    def stop() -> InputError | None:
        if overview.obstacle and not analysis.target_in(overview.record):
            return overview.obstacle
        try:
            split_of(analysis)
        except InputError as error:
            return error
        return None

    def draw(obstacle: InputError | None) -> Any:
        doubts = [controls.question_view(obstacle, "error", analysis.reading)] if obstacle else []
        doubts += [controls.question_view(doubt, "warning", analysis.reading) for doubt in overview.checks]
        return stack(*doubts or [text.notice("Nothing looks wrong.", "success")], gap=12)

    notes = Text(*map(text.note, overview.record.notes[:40]))
    return card(
        "Checks", derived(analysis.fit_state, stop, draw, "Checking…"), notes, controls.answers_view(analysis.reading)
    )


def _draw(analysis: Analysis, overview: Overview | InputError | None) -> Any:
    if overview is None:
        return None
    if isinstance(overview, InputError):
        question = controls.question_view(overview, "warning", analysis.reading)
        return card("Before this can be read", question, controls.answers_view(analysis.reading))
    record = overview.record

    def is_catchment() -> bool:
        return not analysis.target_in(record)

    details = tabs(slot(analysis, "data_tab"), {"Columns": overview.columns, "First rows": overview.preview})
    lead = "Say which column is which, and its unit in the file. Water becomes mm/day, and temperature °C."
    return stack(
        card(record.name, overview.tiles(), row(target_choice(analysis, record)), lead=record.credit),
        _checks(analysis, overview),
        rebuilt(is_catchment, lambda: periods_card(analysis, is_catchment())),
        card("Gaps", overview.gaps()),
        card("Roles and units", controls.roles_view(record, analysis.reading), details, lead=lead),
    )


def view(workspace: Workspace) -> Any:
    analysis = workspace.analysis
    onward = button("Choose a model", partial(workspace.go, "model"), end_icon="arrow_forward")
    on_change(onward, lambda: analysis.has_data, lambda: onward.param.update(disabled=not analysis.has_data))
    return stack(
        beside(text.title("Data", "Pick a demo or upload your own files, and check how they were read."), onward),
        _source_card(workspace),
        derived(analysis.data_state, partial(_overview, analysis), partial(_draw, analysis), "Reading the data…"),
    )
