"""The Predictors tab: which survived pruning, and how the prediction responds to each."""

from functools import partial
from typing import Any

import pandas as pd
import panel_material_ui as pmui

from raingate.data import with_unit
from raingate.station import DAY, YEAR, StationRun, explain, true_band
from raingate_dashboard.plots.bands import BAND_KEY, axis_label
from raingate_dashboard.plots.station import TRUE_KEY, Bars, Curve
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import card, grid, stack
from raingate_dashboard.ui.transfer import table_downloads

_MOST_BARS = 24


def response_curve(run: StationRun, table: pd.DataFrame) -> Any:
    name, x = str(table.index.name), table.index.to_numpy()
    feature = run.model.features[explain.predictors(run.model)[name][0]]
    if feature.is_cycle:
        label = {YEAR: "Day of the year", DAY: "Hour"}[name]
    else:
        label = with_unit(name, run.record.columns[feature.source].unit)
    curve, key = Curve(x, label, axis_label(run.prediction), 320), dict(BAND_KEY)
    curve.update(**{column: table[column].to_numpy() for column in table})
    if len(run.model.features) == 1:
        curve.dots(run.fitted_table[:, 0], run.prediction.observed[run.fitted_rows])
    else:
        del key["Observed"]
    if (truth := true_band(run.record, run.settings.target, x)) is not None:
        curve.truth(truth)
        key |= TRUE_KEY
    return stack(curve.figure, text.key(key), gap=8)


def _draw(run: StationRun, survival: pd.DataFrame) -> Any:
    shown = survival.head(_MOST_BARS)
    bars = Bars([f"{name} · {share:.0%}" for name, share in shown["survived"].items()], "Rise in NLPD when shuffled")
    bars.update(shown["importance"].to_numpy())
    pruned = ", ".join(survival.index[survival["survived"] == 0])
    outcome = f"Pruned from every network: {pruned}." if pruned else "No predictor was pruned from every network."
    lead = "A longer bar matters more. Beside each name is the share of networks in which it survived pruning."
    ranking = card(
        "Which predictors survived",
        bars.figure,
        text.note(outcome),
        table_downloads("predictors", lambda: survival),
        lead=lead,
    )

    def work(name: str) -> Any:
        return partial(explain.response, run, name)

    curve = Deferred(work(survival.index[0]), partial(response_curve, run), "Tracing the response…")
    choice = pmui.Select(label="Predictor", options=list(survival.index), size="small", width=260, margin=(4, 0, 0, 0))
    choice.visible = len(survival) > 1
    choice.param.watch(lambda event: curve.run(work(event.new)), "value")
    lead = "The prediction as one predictor changes." + " The others stay at their medians." * (len(survival) > 1)
    response = card("Response curve", choice, curve, lead=lead)
    return grid(ranking, response, least=460) if len(survival) > 1 else response


def responses_view(run: StationRun) -> Any:
    return Deferred(partial(explain.survival, run), partial(_draw, run), "Weighing the predictors…")
