"""A study's summary: how the models did, where, and what failed."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from raingate.workflows import FAILED, OK, WAITING, by_model
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.study import skill_by_catchment, skill_distribution
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import table_downloads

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
    shown = pd.DataFrame({"Model": pd.Series([text.swatch(colours[name], name) for name in table.index], dtype=object)})
    shown["Converged"] = [f"{line.converged} of {line.fitted}" for line in table.itertuples()]
    for score, title in SCORES.items():
        shown[title] = table[score].to_numpy()
    shown["Best CRPS in"] = table["wins"].to_numpy()
    lead = f"Medians of the held-out scores, over the {table['compared'].iloc[0]:,} catchments that every model scored."
    return card("Skill by model", text.table(shown), lead=lead)


def _troubles(table: pd.DataFrame) -> list[Any]:
    notes = table["problem"].fillna("").mask(table["converged"].eq(False), "The fit did not converge.")
    troubled = table.assign(note=(notes + " " + table["warnings"].fillna("")).str.strip()).query("note != ''")
    grouped = troubled.groupby(["catchment", "note"], sort=False)["model"].agg("; ".join).reset_index()
    if grouped.empty:
        return []
    shown = grouped[["catchment", "model", "note"]].set_axis(["Catchment", "Models", "What is wrong"], axis=1)
    more = text.note(f"The download lists all {len(shown):,}.") if len(shown) > _MOST_LISTED else ""
    return [card("Failures and doubts", text.table(shown.head(_MOST_LISTED)) + more)]


class Summary(pn.viewable.Viewer):
    """``open_run`` hears the position of a row in the table."""

    def __init__(self, table: pd.DataFrame, open_run: Callable[[int], object]) -> None:
        super().__init__()
        self._table, self._open_run = table, open_run
        self._fitted = fitted = table[table["status"] == OK]
        self._colours = {name: palette.series_colour(place) for place, name in enumerate(fitted["model"].unique())}
        choices = {title: score for score, title in SCORES.items()}
        self._score = pmui.RadioButtonGroup(options=choices, value="nse", size="small", variant="outlined")
        self._score.param.watch(self._draw, "value")
        self._plots = stack()
        self._draw()

    def _draw(self, *_: object) -> None:
        score = self._score.value
        if (rows := self._fitted.dropna(subset=score)).empty:
            self._plots.objects = [Text(text.notice("No run has a held-out period, so there are no scores."))]
            return
        about = rows.astype({score: float}), score, SCORES[score], self._colours
        lead = "Click a dot to open its run. A hollow one did not converge."
        self._plots.objects = [
            Text(text.key(self._colours), text.note(_MEANINGS[score])),
            grid(
                card("Skill by catchment", skill_by_catchment(*about, self._open_run), lead=lead),
                card("Across the catchments", skill_distribution(*about)),
            ),
        ]

    def _opener(self) -> Any:
        fitted = self._fitted
        catchment = pmui.Select(label="Catchment", options=list(fitted["catchment"].unique()), size="small", width=240)
        model = pmui.Select(label="Model", size="small", width=240)

        def offer(*_: object) -> None:
            own = fitted[fitted["catchment"] == catchment.value]
            model.param.update(
                options=dict(zip(own["model"], own.index.tolist(), strict=True)), value=int(own.index[0])
            )

        catchment.param.watch(offer, "value")
        offer()
        opener = button("Open the run", lambda: self._open_run(model.value), end_icon="arrow_forward")
        return row(catchment, model, opener)

    def __panel__(self) -> Any:
        saves = table_downloads("study", lambda: self._table, "Summary")
        results = []
        if len(self._fitted):
            results = [_models(self._fitted, self._colours), row(self._score), self._plots, self._opener()]
        return stack(_tiles(self._table), *results, *_troubles(self._table), saves)
