"""Upload new forcing or predictors for a run, and answer whatever the files leave open."""

from collections.abc import Callable
from functools import partial
from typing import Any

from raingate.data import MAX_BYTES, Question
from raingate.errors import InputError
from raingate.runs import Run
from raingate_dashboard.analysis.weather import Weather
from raingate_dashboard.pages.data.controls import question_view
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import box, slot
from raingate_dashboard.ui.layout import button, grid, row, stack
from raingate_dashboard.ui.transfer import Upload
from raingate_dashboard.ui.views import derived, only_when
from raingate_dashboard.workspace import Workspace


def _what(run: Run) -> str:
    return "weather" if run.prediction.is_flow else "predictors"


def _notes(weather: Weather, run: Run) -> list[str] | InputError:
    try:
        scenario = weather.scenario(run).files
        if scenario.record is None:
            return [f"Now upload the new {_what(run)}."] if weather.historical else []
        run.predict(scenario)  # which may have questions of its own
    except InputError as error:
        return error if weather.files else []
    new, past = (", ".join(name for name, _ in files) for files in (weather.files, weather.historical))
    baseline = f"Its baseline is {past}." if past else "If it is a climate model's, add its historical run too."
    return [f"Read {new}.", baseline, *scenario.record.notes, *run.notes_on(scenario)]


def weather_files(workspace: Workspace, weather: Weather, run: Callable[[], Run]) -> Any:
    """``run`` gives the run that the files are for, and may be slow."""

    def upload(label: str, name: str) -> Upload:
        return Upload(label, partial(workspace.keep_files, done=partial(setattr, weather, name)), MAX_BYTES)

    def clear() -> None:
        weather.param.update(files=[], historical=[])
        weather.reading.reset()

    def draw(found: list[str] | InputError) -> Any:
        if not isinstance(found, InputError):
            return text.note(" ".join(found)) if found else None
        if isinstance(found, Question) and not found.choices and not getattr(weather.reading, found.option):
            asked.objects = [box(slot(weather.reading, found.option))]
        return question_view(found, "warning", weather.reading)

    asked = grid(
        *(box(slot(weather.reading, name)) for name in ("area", "start_date") if getattr(weather.reading, name))
    )
    forget = only_when(lambda: weather.files or weather.historical, button("Clear the files", clear, variant="text"))
    forget.sizing_mode = None
    what = _what(workspace.place.run)
    uploads = row(upload(f"Upload new {what}", "files"), upload("Upload a historical run", "historical"), forget)
    status = derived(
        lambda: (weather.files, weather.historical, weather.reading.state()),
        lambda: _notes(weather, run()),
        draw,
        "Reading…",
    )
    return stack(uploads, asked, status, gap=8)
