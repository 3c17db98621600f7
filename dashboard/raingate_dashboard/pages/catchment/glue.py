"""The GLUE tab: its band beside the Bayesian one, and its dotty plots."""

from typing import Any

import numpy as np

import raingate
from raingate.catchment import CatchmentRun, Glue, GlueSettings
from raingate_dashboard.pages.catchment.experts import catchment_of
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import GLUE, nested_bands
from raingate_dashboard.plots.posterior import dotty
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import box, slot
from raingate_dashboard.ui.layout import beside, card, grid, plot, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import derived, later, rebuilt
from raingate_dashboard.workspace import Workspace

_PROMPT_ROWS = 5e7  # rows of model runs that the first try may take


def glue_view(run: CatchmentRun, unit: Unit, result: Glue) -> Any:
    summary = result.summary()
    tiles = [
        text.Tile("Behavioural sets", f"{summary['behavioural']:,}", f"the best has NSE {summary['best_nse']:.2f}")
    ]
    for method, name in (("glue", "GLUE"), ("bayes", "Bayesian")):
        width = text.number(summary[f"{method}_width90"] * unit.factor)
        hint = f"of the {summary['period']} period; {width} {unit.name} wide on average"
        tiles.append(text.Tile(f"{name} 90% band holds", f"{summary[f'{method}_coverage90']:.0%}", hint))
    shown = {"bayes_": ("Bayesian: this run", palette.BAND, 0.3), "": (f"GLUE: {result.expert}", GLUE, 0.5)}
    figure = plot(nested_bands(result.bands, shown, unit))
    panels = later(lambda: grid(*map(plot, dotty(run, result)), least=240, gap=4))
    lead = (
        "A dot is a parameter set's NSE, coloured if it passed the threshold. A flat top means that any value will do."
    )
    return stack(
        text.tiles(tiles),
        card("90% bands", figure, table_downloads("GLUE bands", lambda: unit.scaled(result.bands))),
        card("Dotty plots", panels, table_downloads("GLUE samples", lambda: result.samples), lead=lead),
    )


def view(workspace: Workspace) -> Any:
    run = catchment_of(workspace)
    place = workspace.place
    usual = int(np.clip(round(_PROMPT_ROWS / run.model.periods.test_start, -3), 2000, GlueSettings.samples))

    def work() -> Glue:
        threshold = place.number("efficiency")
        samples: Any = place.number("samples") or usual
        return raingate.glue(run, samples=samples, threshold=GlueSettings.threshold if threshold is None else threshold)

    def draw(result: Glue) -> Any:
        return rebuilt(lambda: place.shown, lambda: glue_view(run, place.shown, result))

    small: dict[str, Any] = {"sizing_mode": None, "width": 170}
    threshold = box(slot(place, "efficiency", numeric=True), placeholder=str(GlueSettings.threshold), **small)
    samples = box(slot(place, "samples", numeric=True), placeholder=f"{usual:,}", **small)
    lead = (
        "GLUE tries random parameter sets for the first expert and keeps those that fit well enough. "
        "It has no model of the errors, so its band depends on your threshold."
    )
    result = derived(lambda: (place.efficiency, place.samples), work, draw, "Trying parameter sets from the prior…")
    return stack(beside(text.heading("GLUE beside Bayes", lead), threshold, samples), result)
