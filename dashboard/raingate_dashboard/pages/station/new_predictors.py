"""The New predictors tab: the fitted model driven by another file, such as a climate model's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

import raingate
from raingate.data import sources
from raingate.data.limits import MAX_BYTES
from raingate.data.options import ReadOptions
from raingate.data.questions import Question
from raingate.data.record import Record
from raingate.station.run import StationRun
from raingate.station.scenario import Novelty
from raingate_dashboard.pages.data.controls import question_view
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import BAND_KEY, Bands, band_figures, opening_range
from raingate_dashboard.plots.series import Series, time_figure
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import button, card, row, stack
from raingate_dashboard.ui.transfer import Upload, table_downloads

Files = dict[str, bytes]


@dataclass(frozen=True)
class Outcome:
    bands: Bands
    novelty: Novelty
    notes: list[str]
    tiles: list[text.Tile]


def _read(files: Files, answers: ReadOptions) -> Record:
    return raingate.read([sources.Upload(*file) for file in files.items()], **answers.to_dict())


def _work(run: StationRun, new: Files, past: Files, answers: ReadOptions) -> Outcome | Question:
    try:
        record, historical = _read(new, answers), _read(past, answers) if past else None
    except Question as question:
        return question
    prediction, novelty = run.predict(record, historical=historical), run.novelty(record, historical)
    fitted = run.prediction.take(run.fitted_rows)
    high, unit = float(np.quantile(fitted.observed, 0.99)), f" {prediction.unit}".rstrip()
    now, before = (np.nanmean(rows.exceedance(high)) for rows in (prediction, fitted))
    tiles = [
        text.Tile(
            "Mean",
            text.number(float(np.nanmean(prediction.mean()))) + unit,
            f"{text.number(fitted.mean().mean())} in the fitting period",
        ),
        text.Tile(f"Chance above {text.number(high)}{unit}", f"{now:.2%}", f"{before:.2%} in the fitting period"),
        text.Tile(
            "Outside the fitted range",
            f"{novelty.share_outside:.1%}",
            "of rows",
            "warning" if novelty.share_outside > 0.05 else None,
        ),
    ]
    return Outcome(Bands.of(prediction), novelty, [*record.notes, *run.notes_on(record, historical=historical)], tiles)


class NewPredictors(pn.viewable.Viewer):
    def __init__(self, run: StationRun) -> None:
        super().__init__()
        self._run = run
        self._files: dict[str, Files] = {"new": {}, "past": {}}
        self._answers = ReadOptions(daily=False)
        self._source = text.Text()
        self._forget = button("Do not standardise", partial(self._use, "past", {}), variant="text", visible=False)
        self._result: Deferred[Outcome | Question] = Deferred(None, self._draw, "Predicting…")

    def _use(self, which: str, files: Files) -> None:
        self._files[which], self._answers = files, ReadOptions(daily=False)
        self._refresh()

    def _answer(self, change: Callable[[ReadOptions], ReadOptions]) -> None:
        self._answers = change(self._answers)
        self._refresh()

    def _refresh(self) -> None:
        new, past = self._files["new"], self._files["past"]
        self._forget.visible = bool(past)
        source = f"Predictors from {', '.join(new)}." if new else "Now upload the predictors."
        self._source.show(text.note(source + (f" Standardised against {', '.join(past)}." if past else "")))
        if new:
            self._result.run(partial(_work, self._run, new, past, self._answers))

    def _draw(self, outcome: Outcome | Question) -> Any:
        if isinstance(outcome, Question):
            return question_view(outcome, "warning", self._answer)
        prediction, novelty, key = outcome.bands.prediction, outcome.novelty, dict(BAND_KEY)
        x_range = opening_range(prediction.index, prediction.period)
        figures = [band_figures(outcome.bands, x_range, 280)["linear"].figure]
        if np.isnan(prediction.observed).all():
            del key["Observed"]
        if novelty.share_outside:
            figures[0].xaxis.visible = False
            figures.append(
                time_figure(prediction.index, "Outside (sd)", 130, x_range, y_range=(0, 1.05 * novelty.distance.max()))
            )
            Series(figures[1], prediction.index, distance=novelty.distance.to_numpy()).bars("distance", palette.TRUTH)
            key["How far a predictor lies outside its fitted range"] = palette.TRUTH

        def table() -> pd.DataFrame:
            return prediction.to_frame().assign(outside_range=novelty.distance.to_numpy())

        ranges = novelty.by_predictor.sort_values("furthest", ascending=False).reset_index()
        ranges["share_outside"] = ranges["share_outside"].map("{:.1%}".format)
        ranges.columns = ["Predictor", "Rows outside", "Furthest outside (sd)", "Shift of the mean (sd)"]
        return stack(
            text.tiles(outcome.tiles),
            card("", stack(*figures, gap=0), text.key(key), table_downloads("new predictions", table)),
            card(
                "How unfamiliar are these predictors?",
                text.Text(*map(text.paragraph, outcome.notes), text.table(ranges.round(2), 2)),
                lead="Beyond its fitted range, a model is guessing. Distances are in standard deviations (sd).",
            ),
        )

    def __panel__(self) -> Any:
        new = Upload(partial(self._use, "new"), MAX_BYTES, label="Upload predictors", multiple=True)
        past = Upload(
            partial(self._use, "past"), MAX_BYTES, label="Upload a historical run", multiple=True, variant="outlined"
        )
        needed = ", ".join(dict.fromkeys(f.source for f in self._run.model.features if not f.is_cycle)) or "dates alone"
        about = text.Text(
            text.paragraph(f"The file needs: {needed}."),
            text.note("Add the same model's historical run to remove its bias in each predictor's mean and spread."),
        )
        lead = "Predict from another file, such as a climate model's. Calendars of 365 and 360 days are understood."
        return stack(card("New predictors", about, row(new, past, self._forget), self._source, lead=lead), self._result)
