"""The Sources of error tab: the band split into its parameter, rain and residual parts."""

from typing import Any

import pandas as pd

from raingate.catchment import CatchmentRun, band_parts, band_shares
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import log_floor, opening_range
from raingate_dashboard.plots.series import Series, rain_figure, time_figure
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import card, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.workspace import Workspace

_LAYERS = {  # widest first
    "total": ("Everything", palette.BAND, 0.28),
    "input": ("Parameters and rain", palette.BAND, 0.6),
    "parameter": ("Parameters alone", palette.TRUTH, 0.8),
}


def view(workspace: Workspace) -> Any:
    run = workspace.run
    assert isinstance(run, CatchmentRun)
    model = run.model

    def draw(parts: pd.DataFrame) -> Any:
        days, shares = slice(model.periods.fit_start, None), band_shares(parts)
        x_range = opening_range(parts.index, model.periods.labels[days])
        plot = time_figure(parts.index, "Flow (mm/day)", 360, x_range, y_axis_type="log")
        floor = log_floor(model.forcing.flow)
        series = Series(plot, parts.index, floor=floor, observed=model.forcing.flow[days], **dict(parts.items()))
        key = {"Observed": palette.OBSERVED}
        for part, (label, colour, alpha) in _LAYERS.items():
            if part != "input" or model.has_rain_error:
                series.band(f"{part}_q05", f"{part}_q95", colour, alpha)
                key[label] = f"{colour}{round(255 * alpha):02x}"
        series.dots("observed")
        rain = text.Tile("Rain", f"{shares['input']:.0%}", "from misjudged storms")
        if not model.has_rain_error:
            rain = text.Tile("Rain", "–", "taken as exact; see Model, Inputs and sampler")
        tiles = [
            text.Tile("Parameters", f"{shares['parameter']:.0%}", "of the band's width; more data would shrink this"),
            rain,
            text.Tile("Residual", f"{shares['residual']:.0%}", "what the model cannot explain"),
        ]
        figures = stack(rain_figure(parts.index, model.forcing.precip[days], x_range), plot, gap=0)
        lead = "Nested 90% bands. Parameters are usually the least of it."
        saves = table_downloads("band parts", lambda: parts.assign(unit="mm/day"))
        return stack(text.tiles(tiles), card("Where the spread comes from", text.key(key), figures, saves, lead=lead))

    return Deferred(lambda: band_parts(run), draw, "Splitting the band…")
