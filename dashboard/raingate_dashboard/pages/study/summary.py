"""A study's summary: how the models did, where, and what failed."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from raingate.workflows import FAILED, OK, WAITING, by_model
from raingate_dashboard.analysis.tree import Analysis
from raingate_dashboard.labels import with_labels
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.study import skill_by_catchment, skill_distribution
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import Slot, buttons, choice, slot
from raingate_dashboard.ui.layout import Text, card, grid, plot, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import rebuilt

SCORES = {"nse": "NSE", "kge": "KGE", "crps": "CRPS", "nlpd": "NLPD", "coverage90": "90% band holds"}
_MEANINGS = {
    "nse": "NSE is the share of variance explained: 1 is perfect. Below −1, it is drawn at −1.",
    "kge": "KGE scores timing, spread and mean together: 1 is perfect. Below −1, it is drawn at −1.",
    "crps": "CRPS is the typical miss, in the data's unit: lower is better. Compare it within a catchment.",
    "nlpd": "NLPD is the surprise at the data: lower is better. Compare it within a catchment.",
    "coverage90": "The share of observations inside the 90% band should be 0.9.",
}
_MOST_LISTED = 30


def _tiles(table: pd.DataFrame) -> str:
    fitted, failed, waiting = (int((table["status"] == status).sum()) for status in (OK, FAILED, WAITING))
    converged = int(table["converged"].eq(True).sum())
    return text.tiles(
        [
            text.Tile("Catchments", f"{table.loc[table['status'] == OK, 'catchment'].nunique():,}", "with a result"),
            text.Tile("Fits finished", f"{fitted:,}", f"{waiting:,} still to come" if waiting else ""),
            text.Tile("Converged", f"{converged:,} of {fitted:,}", "", "success" if converged == fitted else "warning"),
            text.Tile("Failed", f"{failed:,}", "listed below" if failed else "", "warning" if failed else None),
        ]
    )


def _models(fitted: pd.DataFrame, colours: dict[str, str]) -> Any:
    table = by_model(fitted)
    if not (compared := table["compared"].iloc[0]):
        table[list(SCORES)] = fitted.astype(dict.fromkeys(SCORES, float)).groupby("model")[list(SCORES)].median()
    shown = pd.DataFrame({"Model": pd.Series([text.swatch(colours[name], name) for name in table.index], dtype=object)})
    shown["Converged"] = [f"{line.converged} of {line.fitted}" for line in table.itertuples()]
    for score, title in SCORES.items():
        shown[title] = table[score].to_numpy()
    shown["Best CRPS in"] = table["wins"].to_numpy()
    lead = f"Medians of the held-out scores, over the {text.counted(compared, 'catchment')} that every model scored."
    if not compared:
        lead = "Medians of the held-out scores. The models share no catchment, so each is over its own."
    return card("Skill by model", text.table(shown), lead=lead)


def _troubles(table: pd.DataFrame) -> list[Any]:
    notes = table["problem"].fillna("").mask(table["converged"].eq(False), "The fit did not converge.")
    troubled = table.assign(note=(notes + " " + table["warnings"].fillna("")).str.strip().map(with_labels)).query(
        "note != ''"
    )
    grouped = troubled.groupby(["catchment", "note"], sort=False)["model"].agg("; ".join).reset_index()
    if grouped.empty:
        return []
    shown = grouped[["catchment", "model", "note"]].set_axis(["Catchment", "Models", "What is wrong"], axis=1)
    more = text.note(f"The download lists all {len(shown):,}.") if len(shown) > _MOST_LISTED else ""
    return [card("Failures and doubts", text.table(shown.head(_MOST_LISTED)) + more)]


def _plots(fitted: pd.DataFrame, score: str, colours: dict[str, str], open_run: Callable[[int], object]) -> Any:
    if (rows := fitted.dropna(subset=score)).empty:
        return text.notice("No run has a held-out period, so there are no scores.")
    about = rows.astype({score: float}), score, SCORES[score], colours
    lead = "Click a dot to open its run. A hollow one did not converge."
    by_catchment = card("Skill by catchment", plot(skill_by_catchment(*about, open_run)), lead=lead)
    across = card("Across the catchments", plot(skill_distribution(*about)))
    return stack(Text(text.key(colours), text.note(_MEANINGS[score])), grid(by_catchment, across))


def summary_view(analysis: Analysis, table: pd.DataFrame, open_run: Callable[[int], object]) -> Any:
    """``open_run`` hears the position of a row in the table."""
    fitted = table[table["status"] == OK]
    colours = {name: palette.series_colour(place) for place, name in enumerate(fitted["model"].unique())}
    results = []
    if len(fitted):
        scores = buttons(slot(analysis, "study_score"), {title: score for score, title in SCORES.items()})
        runs = {"Choose…": None} | {f"{line.catchment}: {line.model}": line.Index for line in fitted.itertuples()}
        opener = choice(Slot(lambda: None, open_run, "Open a run"), runs, sizing_mode=None, width=360)
        plots = rebuilt(
            lambda: analysis.study_score, lambda: _plots(fitted, analysis.study_score or "nse", colours, open_run)
        )
        results = [_models(fitted, colours), row(scores, opener), plots]
    return stack(_tiles(table), *results, *_troubles(table), table_downloads("study", lambda: table, "Summary"))
