"""The GLUE tab: its band beside the Bayesian one, and its dotty plots."""

from functools import partial
from typing import Any

import numpy as np
import panel_material_ui as pmui

from raingate import glue
from raingate.catchment import MAX_GLUE_SAMPLES, CatchmentRun, Glue, GlueSettings
from raingate.data import with_unit
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import log_floor, opening_range
from raingate_dashboard.plots.dotty import GLUE, dotty_figure
from raingate_dashboard.plots.series import Series, time_figure
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, button, card, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.workspace import Workspace

_PROMPT_DAYS = 5e7  # model-days that the first try may take


def glue_view(run: CatchmentRun, result: Glue) -> Any:
    summary, bands = result.summary(), result.bands
    tiles = [
        text.Tile("Behavioural sets", f"{summary['behavioural']:,}", f"the best has NSE {summary['best_nse']:.2f}")
    ]
    for method, name in (("glue", "GLUE"), ("bayes", "Bayesian")):
        hint = f"of {summary['period']} days; {text.number(summary[f'{method}_width90'])} mm/day wide on average"
        tiles.append(text.Tile(f"{name} 90% band holds", f"{summary[f'{method}_coverage90']:.0%}", hint))
    x_range = opening_range(bands.index, bands["period"].to_numpy())
    plot = time_figure(bands.index, "Flow (mm/day)", 320, x_range, y_axis_type="log")
    floor = log_floor(run.model.forcing.flow)
    series = Series(plot, bands.index, floor=floor, **dict(bands.select_dtypes("number").items()))
    series.band("bayes_q05", "bayes_q95", alpha=0.3)
    series.band("q05", "q95", GLUE, 0.5)
    for edge in ("bayes_q05", "bayes_q95"):
        series.line(edge, palette.BAND, line_width=1)
    series.dots("observed")
    key = {
        "Observed": palette.OBSERVED,
        f"GLUE: {result.expert}": f"{GLUE}80",
        "Bayesian: this run": f"{palette.BAND}4d",
    }
    known = {unknown.parameter.name: unknown for unknown in reversed(run.model.parameters)}
    unknowns = {name: known[name.rpartition(".")[2]] for name in result.samples.columns.drop(["nse", "behavioural"])}
    labels = {name: with_unit(name, unknown.parameter.unit) for name, unknown in unknowns.items()}
    logarithmic = {name for name, unknown in unknowns.items() if unknown.prior.logarithmic}
    dots = dotty_figure(result.samples, labels, logarithmic, result.settings.threshold)
    lead = (
        "A dot is a parameter set's NSE, coloured if it passed the threshold. A flat top means that any value will do."
    )
    return stack(
        text.tiles(tiles),
        card("90% bands", text.key(key), plot, table_downloads("GLUE bands", lambda: bands)),
        card("Dotty plots", dots, table_downloads("GLUE samples", lambda: result.samples), lead=lead),
    )


def view(workspace: Workspace) -> Any:
    run, usual = workspace.run, GlueSettings()
    assert isinstance(run, CatchmentRun)
    first = int(np.clip(round(_PROMPT_DAYS / run.model.periods.test_start, -3), 2000, usual.samples))
    small = {"size": "small", "width": 170}
    threshold = pmui.FloatInput(label="Threshold (NSE)", value=usual.threshold, end=0.99, step=0.05, **small)
    samples = pmui.IntInput(label="Parameter sets", value=first, end=MAX_GLUE_SAMPLES, step=10_000, **small)
    result = Deferred(
        partial(glue, run, samples=first), partial(glue_view, run), "Trying parameter sets from the prior…"
    )
    again = button("Run GLUE", lambda: result.run(partial(glue, run, threshold=threshold.value, samples=samples.value)))
    lead = (
        "GLUE tries random parameter sets for the first expert and keeps those that fit well enough. "
        "It has no model of the errors, so its band depends on your threshold."
    )
    heading = Text(text.heading("GLUE beside Bayes", lead), styles={"flex": "1 1 320px"})
    return stack(row(heading, threshold, samples, again), result)
