"""The Risk page's questions: the hazard, the loss and the simulation."""

import math
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from raingate.data import (
    Upload as File,
    with_unit,
)
from raingate.errors import InputError
from raingate.risk import STATISTICS, is_rain, read_damage
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.analysis.risk import table_text
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.risk.simulation import Outcome, Simulator
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import Slot, box, buttons, choice, slider, slot, switch
from raingate_dashboard.ui.layout import Text, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload
from raingate_dashboard.ui.views import only_when, rebuilt
from raingate_dashboard.workspace import Workspace

_MAX_TABLE_BYTES = 2_000_000
_TABLE_HINT = (
    "A row for each level. A header may name the unit, as in “flow (m3/s), loss”. "
    "Past the last row, the loss stays the same."
)
_WIDE = {"sizing_mode": "stretch_width"}


def box_unit(place: Place) -> str:
    """The unit in which levels are typed."""
    risk = place.risk
    own = place.run.prediction.unit
    return risk.unit_of_levels(risk.level_unit or "") or (
        own.removesuffix("/day") if risk.statistic == "total" else own
    )


def _threshold_slider(place: Place, outcome: Outcome | None) -> Any:
    """From the median to somewhat past the record, in round steps."""
    if outcome is None or not len(outcome.levels):
        return None
    ratio = place.risk.ratio("", place.shown)
    levels = outcome.levels / ratio
    threshold = outcome.assessment.threshold / ratio
    middle = float(np.median(levels))
    worst = float(levels[0] if place.risk.below else levels[-1])
    far = worst + 0.2 * (worst - middle)
    low = min(middle, max(far, 0) if levels[0] >= 0 else far, threshold)
    high = max(middle, far, threshold)
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 150))
    span = {"start": math.floor(low / step) * step, "end": (math.ceil(high / step) + 1) * step, "step": step}
    share = np.searchsorted(levels, threshold, "right") / len(levels)
    reading = f"Losses start at {outcome.assessment.threshold:,.6g} {outcome.assessment.unit}. "
    reading += f"The fitting period is at or below that {share:.2%} of the time."
    control = slider(
        lambda: threshold,
        lambda level: setattr(place.risk, "threshold", f"{level:.6g}"),
        show_value=False,
        **span | _WIDE,
    )
    return stack(control, text.note(reading), gap=4)


def harm_card(place: Place, simulator: Simulator) -> Any:
    risk = place.risk
    measures = {word.title(): key for key, word in STATISTICS.items()}
    hint = "A level, or a percentile such as 99%"
    return card(
        "What does harm?",
        buttons(slot(risk, "below"), {"Too high": False, "Too low": True}, **_WIDE),
        grid(box(slot(risk, "window"), placeholder="3"), choice(slot(risk, "statistic"), measures), least=100, gap=10),
        box(
            slot(risk, "threshold"),
            lambda: with_unit("Threshold", box_unit(place)),
            placeholder="Automatic",
            helper_text=hint,
        ),
        rebuilt(lambda: simulator.first, lambda: _threshold_slider(place, simulator.first)),
    )


def cost_card(place: Place, simulator: Simulator) -> Any:
    risk = place.risk
    fault = Text()

    def choose_form(use_table: bool) -> None:
        if use_table and not risk.table.strip() and (outcome := simulator.first):  # start from the curve on show
            step = outcome.assessment.settings.sign * (float(np.nanstd(outcome.assessment.mean_only.hazard)) or 1.0)
            levels = np.array([float(f"{outcome.assessment.threshold + k * step:.4g}") for k in (0, 1, 2, 4)])
            losses = outcome.assessment.event_loss(levels + 0.01 * step)
            rows = [(level, float(f"{loss:.3g}")) for level, loss in zip(levels, losses, strict=True)]
            risk.table = table_text(rows, outcome.assessment.unit)
        risk.use_table = use_table

    def use_file(files: dict[str, bytes]) -> None:
        try:
            table = read_damage(File(*next(iter(files.items()))))
        except InputError as error:
            fault.show(text.notice(error, "error"))
        else:
            fault.show()
            risk.param.update(
                table=table_text(table["damage"], table["damage_unit"]), currency=table.get("currency", risk.currency)
            )

    rate = box(slot(risk, "rate"), lambda: f"Plus, per {box_unit(place) or 'unit'} past the threshold")
    upload = Upload("Upload a table", use_file, _MAX_TABLE_BYTES, multiple=False)
    table = box(slot(risk, "table"), lambda: f"{with_unit('Level', box_unit(place))}, loss", rows=5)
    return card(
        "What does it cost?",
        buttons(Slot(lambda: risk.use_table, choose_form), {"Fixed + rising": False, "Damage table": True}, **_WIDE),
        only_when(lambda: not risk.use_table, box(slot(risk, "fixed")), rate),
        only_when(lambda: risk.use_table, table, text.note(_TABLE_HINT), row(upload), fault, gap=6),
        box(slot(risk, "deductible"), placeholder="0"),
        box(slot(risk, "cap"), placeholder="None"),
        box(slot(risk, "currency")),
        switch(slot(risk, "every_day")),
    )


@lru_cache(maxsize=1024)
def _makes_rain(job: Job, revision: int) -> bool:
    with suppress(InputError):
        return is_rain(job.load_run().prediction)
    return False


def simulation_card(workspace: Workspace) -> Any:
    run = workspace.place.run
    risk = workspace.place.risk
    stations = [job for job in workspace.jobs if job.has_run and job.about.kind == "station" and run.prediction.is_flow]

    def rain_choice(jobs: list[Job]) -> Any:
        names = {f"{number}. {job.about.name}": job.id for number, job in enumerate(jobs, 1)}
        return choice(slot(risk, "rain"), {"The record's own rain": ""} | names) if jobs else None

    test_from = run.settings.test_from
    periods = {"The whole record": None} | ({} if test_from == "none" else {"The held-out period": test_from})
    periods |= {} if risk.start in periods.values() else {f"From {risk.start}": risk.start}
    return card(
        "Simulation",
        Deferred(lambda: [job for job in stations if _makes_rain(job, job.revision)], rain_choice) if stations else "",
        only_when(lambda: not risk.rain, choice(slot(risk, "start"), periods)),
        grid(box(slot(risk, "series"), placeholder="Automatic"), box(slot(risk, "seed")), least=100, gap=10),
        switch(slot(risk, "persistence")),
    )
