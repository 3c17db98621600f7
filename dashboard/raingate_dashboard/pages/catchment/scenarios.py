"""The Scenarios tab: the fitted model under scaled weather, or under new forcing from a file."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

import raingate
from raingate.catchment.run import CatchmentRun
from raingate.data import sources
from raingate.data.limits import MAX_BYTES
from raingate.data.options import ReadOptions
from raingate.data.questions import Question, answered
from raingate.runs.periods import WARM_UP
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import BAND_KEY, Bands, band_figures, log_switch, opening_range
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import button, card, row, stack
from raingate_dashboard.ui.transfer import Upload, table_downloads
from raingate_dashboard.workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    scaled: Bands
    unscaled: Bands
    tiles: list[text.Tile]


def _levels(bands: Bands) -> dict[str, float]:
    counted = bands.prediction.period != WARM_UP
    high, low = np.quantile(bands.columns["q50"][counted], [0.99, 0.1])
    mean = bands.prediction.mean()[counted].mean()
    return {"Mean flow": mean, "High flow (median's top 1%)": high, "Low flow (median's bottom 10%)": low}


def change_tiles(scaled: Bands, unscaled: Bands, basis: str = "with unscaled weather") -> list[text.Tile]:
    before, tiles = _levels(unscaled), []
    for name, level in _levels(scaled).items():
        change = f"{level / before[name] - 1:+.0%} against" if before[name] > 0 else "against"
        hint = "" if scaled is unscaled else f"{change} {text.number(before[name])} {basis}"
        tiles.append(text.Tile(name, f"{text.number(level)} mm/day", hint))
    return tiles


class Scenarios(pn.viewable.Viewer):
    def __init__(self, run: CatchmentRun) -> None:
        super().__init__()
        self._run = run
        self._files: dict[str, bytes] = {}
        self._answers = ReadOptions()
        self._unscaled: tuple[object, Bands] | None = None
        slider = {"start": -50, "end": 50, "step": 1, "width": 260}
        self._rain = pmui.IntSlider(label="Change in rain (%)", value=-10, **slider)
        self._pet = pmui.IntSlider(label="Change in PET (%)", value=0, **slider)
        for control in (self._rain, self._pet):
            control.param.watch(self._refresh, "value_throttled")
        self._source = text.Text(sizing_mode=None)
        self._back = button("Back to the run's own weather", partial(self._use, {}), variant="text")
        self._result: Deferred[Outcome | Question] = Deferred(None, self._draw, "Running the model…")
        self._refresh()

    def _use(self, files: dict[str, bytes]) -> None:
        self._files, self._answers = files, ReadOptions()
        self._rain.value = self._pet.value = 0
        self._refresh()

    def _answer(self, question: Question, choice: object) -> None:
        self._answers = answered(self._answers, question.option, choice, question.key)
        self._refresh()

    def _refresh(self, *_: object) -> None:
        self._back.visible = bool(self._files)
        self._source.show(text.note(f"Weather from {', '.join(self._files)}") if self._files else "")
        scales = {"rain_scale": 1 + self._rain.value / 100, "pet_scale": 1 + self._pet.value / 100}
        self._result.run(partial(self._work, self._files, self._answers, scales))

    def _work(self, files: dict[str, bytes], answers: ReadOptions, scales: dict[str, float]) -> Outcome | Question:
        run = self._run
        try:
            record = (
                raingate.read([sources.Upload(*file) for file in files.items()], **answers.to_dict()) if files else None
            )
            if not self._unscaled or self._unscaled[0] != (files, answers):
                self._unscaled = (files, answers), Bands.of(run.predict(record) if record else run.prediction)
        except Question as question:
            return question
        unscaled = self._unscaled[1]
        scaled = unscaled if set(scales.values()) == {1} else Bands.of(run.predict(record, **scales))
        return Outcome(scaled, unscaled, change_tiles(scaled, unscaled))

    def _draw(self, outcome: Outcome | Question) -> Any:
        if isinstance(outcome, Question):
            return self._ask(outcome)
        prediction = outcome.scaled.prediction
        x_range, key = opening_range(prediction.index, prediction.period), dict(BAND_KEY)
        drawn = band_figures(outcome.scaled, x_range, 340, before=outcome.unscaled.columns["q50"])
        if np.isnan(prediction.observed).all():
            del key["Observed"]
        if outcome.scaled is not outcome.unscaled:
            for series in drawn.values():
                series.line("before", palette.TRUTH, line_width=1, level="underlay")
            key["Median with unscaled weather"] = palette.TRUTH
        figures = stack(*(series.figure for series in drawn.values()), gap=0)
        saves = table_downloads("scenario", prediction.to_frame)
        return stack(
            text.tiles(outcome.tiles), card("", row(text.key(key), log_switch(drawn, on=True)), figures, saves)
        )

    def _ask(self, question: Question) -> Any:
        answers: list[Any] = [
            button(label, partial(self._answer, question, value)) for value, label in question.choices.items()
        ]
        if not answers:
            answers = [pmui.TextInput(label="Your answer", size="small")]
            answers[0].param.watch(lambda event: self._answer(question, event.new), "value")
        return card("One question about the file", question.text, row(*answers))

    def __panel__(self) -> Any:
        upload = Upload(self._use, MAX_BYTES, label="Upload new weather", multiple=True, variant="outlined")
        lead = (
            "Scale every day's rain and evaporation (PET), or extend the record from a file. Dates and rain are enough."
        )
        controls = row(self._rain, self._pet, upload, self._source, self._back, gap=28)
        return stack(card("What if the weather were different?", controls, lead=lead), self._result)


def view(workspace: Workspace) -> Scenarios:
    assert isinstance(workspace.run, CatchmentRun)
    return Scenarios(workspace.run)
