"""Finish the trained forms on the rows that their networks left out: give each its tail, and its share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr, logsumexp

from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map
from raingate.prediction.stacking import stacking_weights
from raingate.station.ensemble import Ensemble
from raingate.station.model import Committee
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


def finish(ensembles: Sequence[Ensemble]) -> list[Committee]:
    """The committee of each form. Until every form has been assessed out of fold, their shares are equal."""
    if not all(ensemble.assessed and not ensemble.single for ensemble in ensembles):
        return [replace(ensemble.committee(), share=1 / len(ensembles)) for ensemble in ensembles]
    committees, losses = zip(*parallel_map(_assess, ensembles), strict=True)
    shares = stack(np.array(losses)).tolist()
    return [replace(committee, share=share) for committee, share in zip(committees, shares, strict=True)]


def _assess(ensemble: Ensemble) -> tuple[Committee, Array]:
    """A form's committee, and the losses that it is stacked by.

    For a positive target these include the censored log score, which is proper too. It takes the density of a high
    value, and of any other row only the chance of not being high.
    """
    committee, form, values = ensemble.committee(), ensemble.form, ensemble.values
    if not form.positive:
        return committee, ensemble.state.row_losses
    spans = [slice(*rows) for rows in ensemble.left_out]
    outputs = [table[:, span] for table, span in zip(committee.outputs(ensemble.rows), spans, strict=True)]
    unseen = [
        (form.amount(table[:, values[span] > 0]), values[span][values[span] > 0])
        for table, span in zip(outputs, spans, strict=True)
    ]
    tail = Tail.fit(unseen, repeats=len(spans) / ensemble.folds)

    high = np.quantile(values[values > 0], _HIGH)
    pooled = []
    for fold, span in enumerate(spans[: ensemble.folds]):
        members = [form.distribution(table, tail) for table in outputs[fold :: ensemble.folds]]
        logs = [[member.log_density(values[span]), log_ndtr(member.score(high))] for member in members]
        pooled.append(logsumexp(logs, axis=0) - np.log(len(members)))
    log_density, log_not_high = np.concatenate(pooled, axis=1)
    losses = ensemble.tamed(-log_density)
    censored = np.where(values > high, losses, -log_not_high)
    committee = replace(committee, tail=tail, out_of_fold=float(losses.mean()))
    return committee, np.concatenate([losses, *[censored] * _TAIL_WEIGHT])
