"""Upload new forcing or predictors for a run, and answer whatever the files leave open."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from raingate.data import MAX_BYTES, Question, ReadOptions, sources
from raingate.prediction import Scenario
from raingate.runs import Run
from raingate.workflows import read
from raingate_dashboard.pages.data.controls import question_view
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import button, row, stack
from raingate_dashboard.ui.transfer import Upload

Files = dict[str, bytes]


def _read(run: Run, new: Files, past: Files, answers: ReadOptions) -> tuple[Scenario, list[str]] | Question:
    if not new:
        return Scenario(), []
    try:
        record, historical = (
            read([sources.Upload(*file) for file in files.items()], **answers.to_dict()) if files else None
            for files in (new, past)
        )
        assert record is not None
        scenario = Scenario(record, historical)
        run.predict(scenario)  # which may have questions of its own
    except Question as question:
        return question
    return scenario, [*record.notes, *run.notes_on(scenario)]


class WeatherFiles(pn.viewable.Viewer):
    """``scenario`` is None while the files are being read or cannot be used. ``changed`` hears of each change."""

    def __init__(self, run: Run, changed: Callable[[], object] = lambda: None, **style: Any) -> None:
        super().__init__()
        self.scenario: Scenario | None = Scenario()
        self._changed, self._files = changed, {"new": Files(), "past": Files()}
        self._uploads = {
            which: Upload(partial(self._use, which), MAX_BYTES, multiple=True, variant="outlined", **style)
            for which in self._files
        }
        self._forget = button("Clear the files", self.clear, variant="text", visible=False, **style)
        self._status = Deferred(None, self._draw, "Reading the files…")
        self.use_for(run)

    def use_for(self, run: Run) -> None:
        self.run, station = run, run.settings.kind == "station"
        self._uploads["new"].relabel("Upload predictors" if station else "Upload new weather")
        self._uploads["past"].relabel("Upload a historical run")
        if any(self._files.values()):
            self.clear()

    def clear(self) -> None:
        self._files["past"] = {}
        self._use("new", {})

    def _use(self, which: str, files: Files) -> None:
        self._files[which], self._answers = files, ReadOptions(**self.run.reading)
        self._refresh()

    def _answer(self, change: Callable[[ReadOptions], ReadOptions]) -> None:
        self._answers = change(self._answers)
        self._refresh()

    def _refresh(self) -> None:
        self.scenario, self._forget.visible = None, any(self._files.values())
        self._changed()
        self._status.run(partial(_read, self.run, self._files["new"], self._files["past"], self._answers))

    def _draw(self, found: tuple[Scenario, list[str]] | Question) -> Any:
        if isinstance(found, Question):
            return question_view(found, "warning", self._answer)
        (self.scenario, notes), (new, past) = found, map(", ".join, self._files.values())
        self._changed()
        if not new:
            return text.note("Now upload the predictors.") if past else ""
        standardised = f"Its baseline is {past}." if past else ""
        if not past:
            standardised = "If it is a climate model's, add its historical run to compare it with."
        return text.note(" ".join([f"Read {new}.", standardised, *notes]))

    def __panel__(self) -> Any:
        return stack(row(*self._uploads.values(), self._forget), self._status, gap=8)
