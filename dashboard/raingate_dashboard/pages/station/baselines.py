"""The Baselines tab: the run beside the reference models, beside anyone else's predictions, and exported for others."""

from functools import partial
from typing import Any

import pandas as pd
import panel_material_ui as pmui

import raingate
from raingate.data import MAX_BYTES, sources
from raingate.prediction import labelled
from raingate.station import FORMATS, Scorecard, StationRun
from raingate_dashboard.summaries.baselines import own_scorecard, score_table
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload, table_downloads


def _draw_scores(card: Scorecard) -> Any:
    return stack(score_table(card), table_downloads("scores", card.to_frame), gap=8)


def _likelihoods(run: StationRun) -> Any:
    table = pd.DataFrame(
        {
            "Likelihood": c.form.likelihood.title,
            "Share": f"{c.share:.0%}",
            "Out-of-fold NLPD": c.out_of_fold,
            "Spread scaled by": c.spread_factor,
            "Tail shape": f"{c.tail.shape:.2f}" if c.tail else "Its own",
            "Weights left": "{:,.0f} of {:,}".format(*c.weight_counts),
        }
        for c in run.model.committees
    )
    lead = "Chosen from the fitting period alone, on rows that each network had not seen."
    return card("The form of the distribution", text.table(table, 4), lead=lead)


def _export(run: StationRun) -> Any:
    kind = pmui.RadioButtonGroup(
        options={name.title(): name for name in FORMATS}, value="quantiles", size="small", variant="outlined"
    )
    name = f"{run.settings.target} distributions"
    saves = table_downloads(name, lambda: labelled(FORMATS[kind.value](run.prediction), run.prediction))
    lead = "Each row's distribution as a mean and sd, as 27 quantiles, or as five normal components."
    return card("Export", row(kind, saves), lead=lead)


def baselines_view(run: StationRun) -> Any:
    def theirs(files: dict[str, bytes]) -> Scorecard:
        return raingate.score(raingate.read([sources.Upload(*file) for file in files.items()], daily=False), run)

    below = grid(_likelihoods(run), _export(run))
    if run.settings.test_from == "none":
        return stack(text.notice("Nothing was held out, so there are no rows to compare models on."), below)
    scores = Deferred(partial(own_scorecard, run), _draw_scores, "Scoring…")
    upload = Upload(
        lambda files: scores.run(partial(theirs, files)), MAX_BYTES, label="Score other predictions", variant="outlined"
    )
    hint = Text(text.note("A table of dates and quantiles (q05, q50, q95…), or mean and sd."), sizing_mode=None)
    lead = "The baselines use no predictors. Lower scores are better, and each band should hold its share."
    return stack(card("Against the baselines", scores, row(upload, hint), lead=lead), below)
