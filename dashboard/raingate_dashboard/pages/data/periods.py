"""The series to be predicted, with its warm-up, fitting and held-out periods."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate.catchment import CatchmentSettings
from raingate.data import Periods, Record, names_with, row_label, split, with_unit
from raingate.errors import InputError
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.record import Shading, peaks, series_figure
from raingate_dashboard.plots.series import rain_figure, time_range
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text, card, row, stack
from raingate_dashboard.workspace import Workspace


def shown_column(record: Record, target: str | None) -> str:
    names = [target, *names_with(record, "flow"), *names_with(record, "precip"), *record.columns]
    return next(name for name in names if name in record.columns)  # type: ignore[return-value]


class PeriodsCard(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace, record: Record) -> None:
        super().__init__()
        self._workspace, self._catchment = workspace, workspace.kind == "catchment"
        name = shown_column(record, workspace.options.get("target"))
        self._observed, index = record.frame[name], record.frame.index
        column, x_range = record.columns[name], time_range(index)
        label = "Flow" if self._catchment and column.role == "flow" else name[:40]
        plots = [series_figure(peaks(self._observed), with_unit(label, column.unit), x_range)]
        rains = [rain for rain in names_with(record, "precip") if record.columns[rain].unit.startswith("mm")]
        if self._catchment and rains and rains[0] != name:
            rain = peaks(record.frame[rains[0]])
            plots.insert(0, rain_figure(rain.index, rain.to_numpy(), x_range, 110))
        self._shading = Shading(index, *plots)
        self._warm_up = pmui.IntInput(label="Warm-up (days)", start=0, size="small", width=150, visible=self._catchment)
        self._from = pmui.TextInput(label="Held out from", size="small", width=190)
        self._share = pmui.IntSlider(label="Share held out (%)", start=0, end=90, value=30, width=260)
        self._legend, self._fault, self._showing = Text(), Text(), False
        self.show()
        self._watch(self._warm_up, "value", lambda days: {"warm_up": days})
        self._watch(self._from, "value", lambda when: {"test_from": when.strip() or None})
        self._watch(self._share, "value_throttled", lambda share: {"test_from": self._test_from(share)})
        lead = "The model learns from the fitting period, and is judged on held-out rows that it has never seen."
        controls = row(self._warm_up, self._from, self._share, gap=20)
        self._view = card("Periods", self._legend, stack(*plots, gap=0), controls, self._fault, lead=lead)

    def _test_from(self, share: int) -> str:
        rows = len(self._observed)
        return Periods(0, rows - rows * share // 100, rows).test_from(self._observed.index)

    def _watch(self, widget: Any, name: str, changes: Any) -> None:
        def choose(event: Any) -> None:
            if not self._showing:
                self._workspace.choose(**changes(event.new))

        widget.param.watch(choose, name)

    def show(self) -> None:
        """Follow the workspace's options."""
        options, index = self._workspace.options, self._observed.index
        warm_up = options.get("warm_up", CatchmentSettings.warm_up) if self._catchment else 0
        try:
            periods = split(index, self._observed.to_numpy(), options.get("test_from"), warm_up)
        except InputError as error:
            self._fault.show(text.notice(error, "error"))
            return
        self._fault.show()
        self._shading.show(periods)
        spans = {
            "Warm-up": (0, periods.fit_start, palette.WARM_UP_SHADE),
            "Fitting": (periods.fit_start, periods.test_start, "transparent;outline:1px solid #8894a0"),
            "Held out": (periods.test_start, periods.rows, palette.HELD_OUT_SHADE),
        }
        legend = {
            f"{name}: {row_label(index, start)[:10]} to {row_label(index, end - 1)[:10]}": colour
            for name, (start, end, colour) in spans.items()
            if end > start
        }
        self._legend.show(text.key(legend))
        self._showing = True
        self._warm_up.value, self._from.value = warm_up, periods.test_from(index)
        self._share.value = min(90, round(100 * (1 - periods.test_start / periods.rows)))
        self._showing = False

    def __panel__(self) -> Any:
        return self._view
