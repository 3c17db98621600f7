"""What a gate can see. Each predictor exists in a scenario, so none uses observed flow."""

from math import log, sqrt

import numpy as np

from raingate.data.periods import row_label
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.numerics.program import Common, Stage, Varied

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
def _root_of_recent(rain: Array, days: float, start: float) -> Array:
    recent, level = np.empty(rain.shape), np.full(rain.shape[1], start)
    for day in range(rain.shape[0]):
        for series in range(rain.shape[1]):
            level[series] += (rain[day, series] - level[series]) / days
            recent[day, series] = sqrt(level[series])
    return recent


def antecedent_rain(term: str, rain: Array) -> Array:
    """The square root of an exponentially weighted mean of rain up to and including each day. Days come first."""
    return _root_of_recent(np.array(rain, order="C").reshape(len(rain), -1), _MEMORY[term], 0.0).reshape(rain.shape)


def known_predictor(term: str, record: Record, rain: Array) -> Array:
    """A predictor that needs no model run, before standardising."""
    index = record.frame.index
    if follows_rain(term):
        return antecedent_rain(term, rain)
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


@Stage
def model_predictor(facts: Common, stack: Varied, predictor: Varied) -> None:
    """``facts``: the position in `MODELLED`, the number of experts and the offset. ``stack``: their soil or flow."""
    kind, experts, days = facts[0], int(facts[1]), len(predictor)
    yesterday = 0.0
    for day in range(days):
        total = 0.0
        for expert in range(experts):
            total += stack[expert * (days + 1) + day]
        if kind == _FLOW:
            predictor[day] = log(total / experts + facts[2])
        elif kind == _CHANGE:
            predictor[day] = (total - yesterday) / experts if day else 0.0
        else:
            predictor[day] = total / experts
        yesterday = total


@Stage
def measure(period: Common, predictor: Varied, moments: Varied) -> None:
    """The mean and standard deviation between two rows."""
    first, last = int(period[0]), int(period[1])
    total = squares = 0.0
    for day in range(first, last):
        total += predictor[day]
        squares += predictor[day] ** 2
    moments[0] = total / (last - first)
    moments[1] = sqrt(max(squares / (last - first) - moments[0] ** 2, 1e-8))
