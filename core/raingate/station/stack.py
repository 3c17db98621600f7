"""Finish the trained forms on the rows that their networks left out: give each its tail, and its share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr, logsumexp

from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map
from raingate.prediction.stacking import stacking_weights
from raingate.station.model import Committee
from raingate.station.restarts import Restarts
from raingate.station.tail import Tail

_SIMPLEST_ROWS = 10.0  # a prior worth this many rows favours the first form, which matters in a small table
_LEAST_SHARE = 0.08  # a form with less is not worth its cost in every later prediction
_HIGH = 0.9  # the quantile of the amounts above which the censored score looks
_TAIL_WEIGHT = 2  # of the censored score, beside the log score's 1


def stack(row_losses: Array) -> Array:
    """The forms' shares, from their losses (forms, rows) on rows that they were not fitted to."""
    shares = stacking_weights(-row_losses, _SIMPLEST_ROWS, rounds=200)
    shares[shares < _LEAST_SHARE] = 0.0
    return shares / shares.sum()


def finish(trainings: Sequence[Restarts]) -> list[Committee]:
    """The committee of each form. Until every form has been assessed out of fold, their shares are equal."""
    if not all(restarts.assessed and not restarts.single for restarts in trainings):
        return [replace(restarts.committee(), share=1 / len(trainings)) for restarts in trainings]
    committees, losses = zip(*parallel_map(_assess, trainings), strict=True)
    shares = stack(np.array(losses)).tolist()
    return [replace(committee, share=share) for committee, share in zip(committees, shares, strict=True)]


def _assess(restarts: Restarts) -> tuple[Committee, Array]:
    """A form's committee, and the losses that it is stacked by.

    For a positive target these include the censored log score, which is proper too. It takes the density of a high
    value, and of any other row only the chance of not being high.
    """
    committee = restarts.committee()
    form = restarts.form
    values = restarts.values
    if not form.positive:
        return committee, restarts.state.row_losses
    spans = [slice(*rows) for rows in restarts.left_out]
    outputs = [table[:, span] for table, span in zip(committee.outputs(restarts.rows), spans, strict=True)]
    unseen = [
        (form.amount(table[:, values[span] > 0]), values[span][values[span] > 0])
        for table, span in zip(outputs, spans, strict=True)
    ]
    tail = Tail.fit(unseen, repeats=len(spans) / restarts.folds)

    high = np.quantile(values[values > 0], _HIGH)
    pooled = []
    for fold, span in enumerate(spans[: restarts.folds]):
        members = [form.distribution(table, tail) for table in outputs[fold :: restarts.folds]]
        logs = [[member.log_density(values[span]), log_ndtr(member.score(high))] for member in members]
        pooled.append(logsumexp(logs, axis=0) - np.log(len(members)))
    log_density, log_not_high = np.concatenate(pooled, axis=1)
    losses = restarts.tamed(-log_density)
    censored = np.where(values > high, losses, -log_not_high)
    committee = replace(committee, tail=tail, out_of_fold=float(losses.mean()))
    return committee, np.concatenate([losses, *[censored] * _TAIL_WEIGHT])
