"""Lesson: move AWBM's parameters by hand."""

from functools import partial
from typing import Any

import numpy as np

from raingate.data import Forcing, catchment_forcing
from raingate.experts import EXPERTS
from raingate.numerics import Array, Program, broadcast, common, varied_stack
from raingate.prediction import mean_scores
from raingate_dashboard.pages.lessons.lesson import Lesson, Values, first_years, slider
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.live import Series, rain_figure, time_range
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, card, stack

GOAL = 0.7
_SHOWN = slice(-365, None)
_WARM_UPS = 5  # the year before is repeated until even the deepest store has filled
_SLIDERS = {
    "c1": ("c₁, smallest capacity (mm)", 40, 1, 100, 1),
    "c2": ("c₂, middle capacity (mm)", 60, 10, 150, 1),
    "c3": ("c₃, largest capacity (mm)", 80, 10, 150, 1),
    "a1": ("a₁, share under store 1", 0.13, 0, 0.4, 0.01),
    "a2": ("a₂, share under store 2", 0.43, 0, 0.6, 0.01),
    "bfi": ("BFI, share that goes slowly", 0.5, 0, 1, 0.01),
    "k_base": ("Slow store kept each day", 0.95, 0.8, 0.995, 0.005),
    "k_surf": ("Quick store kept each day", 0.4, 0, 0.9, 0.01),
}
_SOIL = {f"Soil store {k + 1}": palette.expert_colour(k) for k in range(3)}
_ROUTING = {"Slow store": palette.expert_colour(3), "Quick store": palette.RAIN}


def simulate(forcing: Forcing, values: Values) -> dict[str, Array]:
    """Flow and the water in each store. The model reports totals, so variants of it beside it single each store out."""
    expert, program = EXPERTS["awbm"], Program()
    variants = [{}, {"a1": 1, "a2": 0}, {"a1": 0, "a2": 1}, {"a1": 0, "a2": 0}, {"k_surf": 0}]
    rows = np.array([[(values | change)[p.name] for p in expert.parameters] for change in variants], np.float64)
    rain, pet = (np.concatenate([*[x[:365]] * _WARM_UPS, x[_SHOWN]]) for x in (forcing.precip, forcing.pet))
    flow, soil, routing = series = varied_stack(3, len(rain))
    parameters = program.parameters(range(rows.shape[1]), expert.constants)
    program.add(expert.stage, parameters, broadcast(rain), common(pet), *series, 1.0)
    program.run(rows)
    found = {"flow": flow[:, 0], "slow": routing[:, 4], "quick": routing[:, 0] - routing[:, 4]}
    found |= {f"soil{k}": soil[:, 1 + k] for k in range(3)}
    return {name: np.array(column[_SHOWN]) for name, column in found.items()}


class Stores(Lesson):
    title = "Fill the stores by hand"
    summary = "Move AWBM's parameters, and watch its stores and the river respond."
    idea = (
        "The Australian Water Balance Model treats a catchment as three buckets. Rain fills them and evaporation "
        "empties them. What spills reaches the river through a quick store and a slow one."
    )
    steps = (
        "Lower the capacities until the model gives as much water as the river did.",
        "Then use the last three sliders to match the peaks and the recessions.",
        f"See whether you can lift the efficiency above {GOAL}. The model has no snow, so it will miss the thaws.",
    )
    equations = (
        r"u_i = \max(S_i + P - E,\ 0), \quad S_i \leftarrow \min(u_i,\ c_i)",
        r"X = a_1 (u_1 - S_1) + a_2 (u_2 - S_2) + a_3 (u_3 - S_3)",
        r"B \leftarrow B + \text{BFI} \cdot X, \quad R \leftarrow R + (1 - \text{BFI}) \cdot X",
        r"Q = (1 - k_B)\, B + (1 - k_R)\, R",
    )
    symbols = (
        "P is rain, E potential evaporation, S a soil store, X the spill and Q the flow, all in mm. The slow store B "
        "and the quick store R each keep a share k. The shares a add up to 1."
    )
    question = "Which sliders change how much water leaves in the year, and which only change when it leaves?"
    answer = (
        "The capacities and their shares set the amount: water held in the soil can evaporate, so larger stores give "
        "less flow. BFI and the two daily shares only delay the spill, and lose none of it. A long delay still moves "
        "water from one year into the next: with BFI at 1 and a slow store of 0.995, this year gets some of last "
        "year's. Several quite different settings fit about equally well, which is why Raingate reports a "
        "distribution of parameters and not one best set."
    )

    def make_controls(self) -> dict[str, Any]:
        style: dict[str, Any] = {"width": None, "sizing_mode": "stretch_width", "margin": (0, 6)}
        return {name: slider(*limits, **style) for name, limits in _SLIDERS.items()}

    @staticmethod
    def prepare(values: Values) -> Forcing:
        """Off the event loop, since the first simulation may compile the model."""
        simulate(forcing := catchment_forcing(first_years("fulda", 2), need_flow=True), values)
        return forcing

    def _draw(self, forcing: Forcing) -> Any:
        index, observed, tiles = forcing.index[_SHOWN], forcing.flow[_SHOWN], Text()
        x_range, start = time_range(index), simulate(forcing, self.values)
        river = Series(index, "Flow (mm/day)", 200, x_range)
        soil = Series(index, "Soil (mm)", 110, x_range)
        routing = Series(index, "On its way (mm)", 140, x_range)
        for series in (river, soil, routing):
            series.update(observed=observed, **start)
        river.dots("observed")
        river.line("flow", palette.BAND, line_width=2)
        for k, colour in enumerate(_SOIL.values()):
            soil.line(f"soil{k}", colour, line_width=2)
        for name, colour in zip(("slow", "quick"), _ROUTING.values(), strict=True):
            routing.line(name, colour, line_width=2)
        river.figure.xaxis.visible = soil.figure.xaxis.visible = False

        def update(*_: object) -> None:
            found = simulate(forcing, self.values)
            for series in (river, soil, routing):
                series.update(**found)
            scores = mean_scores(found["flow"], observed)
            volume = f"{found['flow'].sum():,.0f} mm", f"the river gave {observed.sum():,.0f} mm"
            efficiency = text.number(scores["nse"], 2), "1 is perfect; 0 is no better than the average flow"
            tiles.show(
                text.tiles(
                    [
                        text.Tile(
                            "Flow in the year", *volume, "success" if abs(scores["volume_bias"]) < 0.05 else None
                        ),
                        text.Tile("Efficiency (NSE)", *efficiency, "success" if scores["nse"] > GOAL else None),
                    ]
                )
            )

        for control in self.controls.values():
            control.param.watch(update, "value")
        update()
        key = text.key({"Observed": palette.OBSERVED, "Model": palette.BAND} | _SOIL | _ROUTING)
        figures = rain_figure(index, forcing.precip[_SHOWN], x_range), river.figure, soil.figure, routing.figure
        return stack(tiles, key, stack(*figures, gap=0), gap=8)

    def __panel__(self) -> Any:
        plots = Deferred(partial(self.prepare, self.values), self._draw, "Preparing the model…")
        return stack(
            card("Parameters", *self.controls.values(), styles={"flex": "1 1 200px"}),
            card("The River Fulda in 1980", plots, styles={"flex": "3 1 300px"}),
            styles={"flex-flow": "row wrap", "align-items": "flex-start"},
        )
