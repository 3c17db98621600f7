"""The Parameters and Sampler tabs."""

from typing import Any

import numpy as np
import pandas as pd

from raingate.catchment import SAMPLERS, CatchmentRun
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.pages.catchment.experts import catchment_of
from raingate_dashboard.plots import posterior
from raingate_dashboard.summaries.parameters import parameter_table
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import several, slot
from raingate_dashboard.ui.layout import card, grid, plot, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import rebuilt
from raingate_dashboard.workspace import Workspace

MOST_PAIRED = 4


def _pairs(run: CatchmentRun, place: Place) -> Any:
    usual = posterior.most_entangled(run.posterior)

    def draw() -> Any:
        names = [name for name in (usual if place.paired is None else place.paired) if name in run.posterior]
        if len(names) < 2:
            return "Choose at least two parameters."
        panels, hydrographs = posterior.pairs(run, names, place.shown)
        caption = text.note("The flow of the draws that you choose. Until you do, it is that of a sample of them all.")
        return stack(grid(*map(plot, panels), least=300), caption, plot(hydrographs))

    names = several(
        slot(place, "paired")._replace(label="Parameters"), {name: name for name in run.posterior}, usual, MOST_PAIRED
    )
    lead = "A slanted cloud means that the data cannot tell two parameters apart. Drag a box to see those draws' flow."
    return card("Pair plot", names, rebuilt(lambda: (place.paired, place.shown), draw), lead=lead)


def view(workspace: Workspace) -> Any:
    run = catchment_of(workspace)

    def draw(summary: str) -> Any:
        saves = [
            table_downloads("parameters", run.parameters, "Table"),
            table_downloads("draws", lambda: run.posterior, "Draws"),
        ]
        lead = "Grey is the prior and colour the posterior: the narrower it has become, the more the data have taught."
        return stack(card("What the data say", summary, row(*saves), lead=lead), _pairs(run, workspace.place))

    return Deferred(lambda: parameter_table(run), draw, "Summing up the draws…")


def sampler_view(workspace: Workspace) -> Any:
    run = catchment_of(workspace)
    mixing, seconds = run.mixing, max(run.seconds, 1e-3)

    def draw(correlations: pd.DataFrame) -> Any:
        tiles = [
            text.Tile(
                "Effective draws a second", text.number(mixing.ess_bulk.min() / seconds), "of the slowest parameter"
            ),
            text.Tile("Time", f"{text.number(seconds)} s", "with the warm-up, and any compiling"),
            text.Tile("Model runs", f"{run.sampling.evaluations:,}", f"by {len(run.draws)} chains and the warm-up"),
            text.Tile("Acceptance", f"{run.sampling.acceptance[0]:.0%}", "of random-walk steps"),
        ]
        table = pd.DataFrame({"Parameter": list(run.posterior), "R-hat": mixing.rhat})
        counts = {"Bulk ESS": mixing.ess_bulk, "Tail ESS": mixing.ess_tail, "ESS a second": mixing.ess_bulk / seconds}
        table = table.assign(**{name: np.nan_to_num(values).round().astype(int) for name, values in counts.items()})
        memory = card(
            "How soon the chains forget",
            plot(posterior.chain_autocorrelation(run, correlations)),
            lead="A line for each parameter. The sooner it falls to zero, the better the sampler.",
        )
        lead = "ESS is how many independent draws the chains are worth. R-hat is 1 when they agree."
        about = f"{SAMPLERS[run.settings.sampler]} Try another under Model, then see both under Compare."
        return stack(
            text.note(about), text.tiles(tiles), grid(memory, card("By parameter", text.table(table, 4), lead=lead))
        )

    return Deferred(run.autocorrelation, draw, "Measuring the chains…")
