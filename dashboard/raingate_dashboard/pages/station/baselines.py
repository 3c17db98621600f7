"""The Baselines tab: the run beside the reference models, beside anyone else's predictions, and exported for others."""

from functools import partial
from typing import Any

import pandas as pd

import raingate
from raingate.data import MAX_BYTES
from raingate.prediction import labelled
from raingate.station import FORMATS, Scorecard, StationRun
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.pages.station.responses import station_of
from raingate_dashboard.summaries.baselines import own_scorecard, score_table
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import buttons, slot
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload, table_downloads
from raingate_dashboard.ui.views import derived, only_when
from raingate_dashboard.workspace import Workspace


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


def _export(run: StationRun, place: Place) -> Any:
    def table() -> pd.DataFrame:
        return labelled(FORMATS[place.export_form or "quantiles"](run.prediction), run.prediction)

    kind = buttons(slot(place, "export_form")._replace(default="quantiles"), {name.title(): name for name in FORMATS})
    saves = table_downloads(f"{run.settings.target} distributions", table)
    lead = "Each row's distribution as a mean and sd, as 27 quantiles, or as five normal components."
    return card("Export", row(kind, saves), lead=lead)


def view(workspace: Workspace) -> Any:
    run = station_of(workspace)
    place = workspace.place

    def scorecard() -> Scorecard:
        if not place.scored_files:
            return own_scorecard(run)
        return raingate.score(raingate.read(place.saved.uploads(place.scored_files), daily=False), run)

    below = grid(_likelihoods(run), _export(run, place))
    if run.settings.test_from == "none":
        return stack(text.notice("Nothing was held out, so there are no rows to compare models on."), below)
    scores = derived(lambda: place.scored_files, scorecard, _draw_scores, "Scoring…")
    keep = partial(workspace.keep_files, done=partial(setattr, place, "scored_files"))
    forget = button("Clear the file", partial(setattr, place, "scored_files", []), variant="text")
    upload = row(
        Upload("Score other predictions", keep, MAX_BYTES),
        only_when(lambda: place.scored_files, forget),
        sizing_mode=None,
    )
    hint = Text(text.note("A table of dates and quantiles (q05, q50, q95…), or mean and sd."), sizing_mode=None)
    lead = "The baselines use no predictors. Lower scores are better, and each band should hold its share."
    return stack(card("Against the baselines", scores, row(upload, hint), lead=lead), below)
