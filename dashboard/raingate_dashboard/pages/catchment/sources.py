"""The Sources of error tab: the band split into its parameter, rain and residual parts."""

from typing import Any

import pandas as pd

from raingate.catchment import band_parts, band_shares
from raingate_dashboard.pages.catchment.experts import catchment_of
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import nested_bands
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import card, plot, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import rebuilt
from raingate_dashboard.workspace import Workspace

_LAYERS = {  # widest first
    "total_": ("Everything", palette.BAND, 0.28),
    "input_": ("Parameters and rain", palette.BAND, 0.6),
    "parameter_": ("Parameters alone", palette.TRUTH, 0.8),
}


def view(workspace: Workspace) -> Any:
    run = catchment_of(workspace)
    place = workspace.place

    def draw(parts: pd.DataFrame) -> Any:
        shares = band_shares(parts)
        shown = {part: look for part, look in _LAYERS.items() if part != "input_" or run.model.has_rain_error}
        rows = slice(run.model.periods.fit_start, None)
        table = parts.assign(observed=run.prediction.observed[rows], period=run.prediction.period[rows])
        rain = text.Tile("Rain", f"{shares['input']:.0%}", "from misjudged storms")
        if not run.model.has_rain_error:
            rain = text.Tile("Rain", "–", "taken as exact; see Model, Inputs and sampler")
        tiles = [
            text.Tile("Parameters", f"{shares['parameter']:.0%}", "of the band's width; more data would shrink this"),
            rain,
            text.Tile("Residual", f"{shares['residual']:.0%}", "what the model cannot explain"),
        ]
        figure = rebuilt(lambda: place.shown, lambda: plot(nested_bands(table, shown, place.shown)))
        saves = table_downloads("band parts", lambda: place.shown.scaled(parts))
        lead = "Nested 90% bands. Parameters are usually the least of it."
        return stack(text.tiles(tiles), card("Where the spread comes from", figure, saves, lead=lead))

    return Deferred(lambda: band_parts(run), draw, "Splitting the band…")
