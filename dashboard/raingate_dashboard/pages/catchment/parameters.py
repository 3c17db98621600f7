"""The Parameters and Sampler tabs."""

from typing import Any

import numpy as np
import pandas as pd
import panel_material_ui as pmui

from raingate.catchment import SAMPLERS, CatchmentRun, true_parameters
from raingate_dashboard.plots import posterior
from raingate_dashboard.summaries.parameters import parameter_table
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import card, grid, row, stack, viewable
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.workspace import Workspace

MOST_PAIRED = 6


def _most_entangled(draws: pd.DataFrame, count: int = 4) -> list[str]:
    strength = np.nan_to_num(draws.corr().abs().to_numpy()) - np.eye(draws.shape[1])
    return [draws.columns[column] for column in sorted(np.argsort(-strength.max(axis=0))[:count])]


def _pairs(run: CatchmentRun) -> Any:
    labels, plot = {unknown.name: posterior.label(unknown) for unknown in run.model.free}, stack()
    choice = pmui.MultiChoice(
        label="Parameters", options=list(labels), value=_most_entangled(run.posterior), max_items=MOST_PAIRED
    )
    choice.param.update(visual_size="small", sizing_mode="stretch_width", margin=0)

    def draw(*_: object) -> None:
        draws = run.posterior[choice.value[:MOST_PAIRED]]
        drawn = posterior.pair_plot(draws, labels, true_parameters(run.model)) if draws.shape[1] > 1 else None
        plot.objects = [viewable(drawn or "Choose at least two parameters.")]

    choice.param.watch(draw, "value")
    draw()
    lead = "A slanted cloud means that the data cannot tell two parameters apart. Drag to follow points across panels."
    return card("Pair plot", choice, plot, lead=lead)


def view(workspace: Workspace) -> Any:
    run = workspace.run
    assert isinstance(run, CatchmentRun)

    def draw(summary: str) -> Any:
        saves = [
            table_downloads("parameters", run.parameters, "Table"),
            table_downloads("draws", lambda: run.posterior, "Draws"),
        ]
        lead = "Grey is the prior and colour the posterior: the narrower it has become, the more the data have taught."
        return stack(card("What the data say", summary, row(*saves), lead=lead), _pairs(run))

    return Deferred(lambda: parameter_table(run), draw, "Summing up the draws…")


def sampler_view(workspace: Workspace) -> Any:
    run = workspace.run
    assert isinstance(run, CatchmentRun)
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
        colours = [posterior.owner_colour(run.model, unknown.owner) for unknown in run.model.free]
        memory = card(
            "How soon the chains forget",
            posterior.chain_autocorrelation(correlations, colours),
            lead="A line for each parameter. The sooner it falls to zero, the better the sampler.",
        )
        lead = "ESS is how many independent draws the chains are worth. R-hat is 1 when they agree."
        about = f"{SAMPLERS[run.settings.sampler]} Try another under Model, then see both under Compare."
        return stack(
            text.note(about), text.tiles(tiles), grid(memory, card("By parameter", text.table(table, 4), lead=lead))
        )

    return Deferred(run.autocorrelation, draw, "Measuring the chains…")
