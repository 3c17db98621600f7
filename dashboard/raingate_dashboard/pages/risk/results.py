"""The Risk page's answers: headlines, figures and tables."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate.risk import wording
from raingate_dashboard.pages.risk.simulation import Outcome
from raingate_dashboard.plots.risk import EventSeries, ExceedanceCurve, LossCurve, LossHistogram
from raingate_dashboard.summaries.risk import EXCEEDANCE_LEAD, summary_tiles
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import after_drawing
from raingate_dashboard.ui.layout import Text, card, grid, pane, row, stack
from raingate_dashboard.ui.transfer import table_downloads


class Results(pn.viewable.Viewer):
    def __init__(self) -> None:
        super().__init__()
        self._status, self._tiles, self._headlines, self._table, self._cautions = (Text() for _ in range(5))
        self._keys = {plot: Text() for plot in (LossHistogram, ExceedanceCurve, LossCurve, EventSeries)}
        self._yearly = pmui.Switch(label="Single years", size="small")
        self._yearly.param.watch(lambda event: self._histogram.update(self._assessment, event.new), "value")
        self._series_slot, self.figures = stack(), stack()
        self._summary = stack(self._tiles, card("", self._headlines), visible=False)
        self.headline = stack(self._status, self._summary)

    def wait(self, message: str) -> None:
        self._status.show(text.note(message), text.progress())

    def fail(self, message: str) -> None:
        """Older results go, so that they are not taken for the answer."""
        self._status.show(text.notice(message, "error"))
        self._summary.visible = self.figures.visible = False

    def show(self, outcome: Outcome) -> None:
        self._assessment = assessment = outcome.assessment
        done, wanted = len(assessment.totals), assessment.settings.series
        with pn.io.hold():
            status = f"{done:,} series simulated" if assessment.finished else f"Refining: {done:,} of {wanted:,} series"
            self._status.show(text.note(status), text.progress(done / wanted))
            self._tiles.show(summary_tiles(assessment))
            self._headlines.show(*map(text.paragraph, wording.headlines(assessment)))
            if self.figures.objects:
                self._histogram.update(assessment, self._yearly.value)
                self._exceedance.update(assessment)
            else:
                self._build()
            if outcome.first:
                for plot, key in self._keys.items():
                    key.show(text.key(plot.key(assessment)))
            if outcome.first and self._series_slot.objects:
                self._loss_curve.update(assessment)
                self._show_hazard()
            if outcome.first or assessment.finished:
                table = wording.return_period_table(assessment)
                self._table.show(text.table(table) if len(table) else "")
                self._cautions.show(*map(text.note, wording.cautions(assessment)))
            self._summary.visible = self.figures.visible = True

    def _show_hazard(self) -> None:
        assessment = self._assessment
        if self._series_slot.objects and self._series.index.equals(assessment.index):
            self._series.update(assessment)
        else:
            self._series: EventSeries = EventSeries(assessment)
            self._series_slot.objects = [pane(self._series.figure)]

    def _build(self) -> None:
        self._histogram, self._exceedance = LossHistogram(self._assessment), ExceedanceCurve(self._assessment)
        losses = card("How much could be lost?", self._keys[LossHistogram], self._histogram.figure, row(self._yearly))
        often = card("How often?", self._keys[ExceedanceCurve], self._exceedance.figure, text.note(EXCEEDANCE_LEAD))
        self.figures.objects = [grid(losses, often, least=380)]
        after_drawing(self._build_the_rest)

    def _build_the_rest(self) -> None:
        self._loss_curve = LossCurve(self._assessment)
        self._show_hazard()
        downloads = row(
            table_downloads("exceedance", lambda: self._assessment.labelled(self._assessment.curve), "Curves"),
            table_downloads("events", lambda: self._assessment.labelled(self._assessment.events()), "Observed events"),
        )
        costs = card("What one event costs", self._keys[LossCurve], self._loss_curve.figure)
        events = card("Events in the record", self._keys[EventSeries], self._series_slot)
        self.figures.extend(
            [grid(costs, events, least=380), card("Return periods", self._table, self._cautions, downloads)]
        )

    def __panel__(self) -> Any:
        return stack(self.headline, self.figures)
