"""What a gate can see. Each predictor exists in a scenario, so none uses observed flow."""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from raingate.data.forcing import Forcing
from raingate.data.periods import row_label
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.numerics.program import Stage, Varied
from raingate.numerics.series import layer

PREDICTORS = {
    "rain3": "Rain of about the last 3 days",
    "rain15": "Rain of about the last 15 days",
    "rain90": "Rain of about the last 90 days",
    "season": "Time of year",
    "storage": "Modelled soil water",
    "storage-change": "Daily change in modelled soil water",
    "flow": "Modelled flow",
}
MODELLED = ("storage", "storage-change", "flow")  # averaged over the experts, so they differ between parameter sets
RECENT_RAIN = "rain2"  # what a varying error scale follows
_MEMORY = {"rain2": 2.0, "rain3": 3.0, "rain15": 15.0, "rain90": 90.0}
_SEASON = {"season-sin": np.sin, "season-cos": np.cos}
_CHANGE, _FLOW = MODELLED.index("storage-change"), MODELLED.index("flow")


def terms(gate: tuple[str, ...]) -> tuple[str, ...]:
    """The gate's predictors, one per coefficient, with the modelled ones last."""
    names = [term for name in gate if name != "none" for term in (_SEASON if name == "season" else [name])]
    return tuple(sorted(names, key=MODELLED.__contains__))


def describe(term: str) -> str:
    season = {"season-sin": "Season (April +, October −)", "season-cos": "Season (January +, July −)"}
    return (PREDICTORS | season).get(term, term)


def follows_rain(term: str) -> bool:
    return term in _MEMORY


@kernel
def _root_of_recent(rain: Array, rows: float) -> Array:
    recent = np.empty(rain.shape)
    level = np.zeros(rain.shape[1])
    for t in range(rain.shape[0]):
        for series in range(rain.shape[1]):
            level[series] += (rain[t, series] - level[series]) / rows
            recent[t, series] = sqrt(level[series])
    return recent


def antecedent_rain(term: str, rain: Array, step: float = 1.0) -> Array:
    """The square root of an exponentially weighted mean of rain up to and including each row. Rows come first.

    At any ``step`` (days), a day takes the same share off the weight of what came before it.
    """
    days = _MEMORY[term]
    rows = days if step == 1 else 1 / (1 - (1 - 1 / days) ** step)
    return _root_of_recent(np.array(rain, order="C").reshape(len(rain), -1), rows).reshape(rain.shape)


def known_predictor(term: str, record: Record, forcing: Forcing) -> Array:
    """A predictor that needs no model run, before standardising."""
    index = record.frame.index
    if follows_rain(term):
        return antecedent_rain(term, forcing.precip, forcing.step)
    if term in _SEASON:
        return _SEASON[term](2 * np.pi * np.asarray(index.day_of_year) / 365.25)
    if term not in record.columns:
        own = [name for name, column in record.columns.items() if column.role != "flow"]
        raise InputError(f"There is no gate predictor {term!r}. Choose from: {', '.join([*PREDICTORS, *own])}.")
    if record.columns[term].role == "flow":
        raise InputError(f"The gate cannot use {term!r}: observed flow is what is being predicted.")
    values = record.frame[term].to_numpy(np.float64)
    if np.isnan(values).any():
        raise InputError(
            f"The gate predictor {term!r} is missing on {row_label(index, int(np.isnan(values).argmax()))}."
        )
    return values


class Modelled(NamedTuple):
    """How to form a predictor from the experts' series."""

    kind: int  # its position in `MODELLED`
    experts: int
    offset: float  # mm/day
    step: float  # days


class Span(NamedTuple):
    start: int
    stop: int


@Stage
def model_predictor(form: Modelled, stack: Varied, predictor: Varied) -> None:
    """``stack`` holds the experts' soil water or their flow."""
    kind = form.kind
    experts = form.experts
    before = 0.0
    for t in range(len(predictor)):
        total = 0.0
        for k in range(experts):
            total += layer(stack, k)[t]
        if kind == _FLOW:
            predictor[t] = log(total / experts + form.offset)
        elif kind == _CHANGE:
            predictor[t] = (total - before) / (experts * form.step) if t else 0.0
        else:
            predictor[t] = total / experts
        before = total


@Stage
def measure(rows: Span, predictor: Varied, moments: Varied) -> None:
    """The mean and standard deviation over some rows."""
    count = rows.stop - rows.start
    total = squares = 0.0
    for t in range(rows.start, rows.stop):
        total += predictor[t]
        squares += predictor[t] ** 2
    moments[0] = total / count
    moments[1] = sqrt(max(squares / count - moments[0] ** 2, 1e-8))
