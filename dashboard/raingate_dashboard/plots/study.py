"""Skill across many catchments. The tables are rows of a batch's summary."""

from collections.abc import Callable, Mapping
from functools import partial

import holoviews as hv
import numpy as np
import pandas as pd

from raingate_dashboard.plots.house import dots, framed, line, named_rows, per_cent

MOST_NAMED = 40
_EFFICIENCY_FLOOR = -1.0  # a few hopeless fits would squeeze the rest into a corner


def _placed(rows: pd.DataFrame, score: str) -> pd.Series:
    return rows[score].clip(lower=_EFFICIENCY_FLOOR) if score in ("nse", "kge") else rows[score]


def skill_by_catchment(
    rows: pd.DataFrame, score: str, label: str, colours: Mapping[str, str], picked: Callable[[int], object]
) -> hv.Overlay:
    """A dot for each run, hollow if it did not converge. ``picked`` hears the index label of a row that is clicked."""

    def clicked(own: pd.DataFrame, index: list[int]) -> None:
        if index:
            picked(own.index[index[0]])

    order = rows.groupby("catchment")[score].median().sort_values(ascending=score in ("crps", "nlpd")).index
    named = len(order) <= MOST_NAMED
    layers = []
    for (model, converged), own in rows.groupby(["model", rows["converged"].eq(True)]):
        tips = {"Catchment": own["catchment"], "Model": own["model"], label: own[score]}
        style = {"size": 10 if named else 5, "fill_alpha": 0.8 * converged, "nonselection_alpha": 0.8, "tools": ["tap"]}
        layers.append(dots(_placed(own, score), order.get_indexer(own["catchment"]), colours[model], "", tips, **style))
        hv.streams.Selection1D(source=layers[-1]).add_subscriber(partial(clicked, own))
    if named:
        return framed(layers, label, "", max(260, 70 + 22 * len(order)), **named_rows(list(order)))
    return framed(layers, label, "Catchment, by rank", 520, invert_yaxis=True)


def skill_distribution(rows: pd.DataFrame, score: str, label: str, colours: Mapping[str, str]) -> hv.Overlay:
    """Each model's cumulative distribution over the catchments."""
    layers = []
    for model, own in rows.groupby("model"):
        x = np.sort(_placed(own, score).to_numpy())
        shares = np.arange(len(x) + 1) / len(x)
        layers.append(line(np.append(x[0], x), shares, colours[model], interpolation="steps-post", line_width=2.5))
    return framed(layers, label, "Catchments at or below", ylim=(0, 1.03), yformatter=per_cent())
