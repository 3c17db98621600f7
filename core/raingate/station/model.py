"""Trained networks, and the distributions that they give for a table of predictors."""

from dataclasses import dataclass

import numpy as np

from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.mixture import Mixture
from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map
from raingate.station.features import Feature
from raingate.station.forms import Form
from raingate.station.network import BIAS, Network, Rows, Shape
from raingate.station.predictors import Scaling, standardise
from raingate.station.tail import Tail

_MARGIN = 0.7  # how far an output may go beyond what it reached on the fitting rows


@dataclass(frozen=True, kw_only=True, eq=False)
class Committee:
    """Networks of one form, which count equally."""

    form: Form
    shape: Shape
    weights: Array  # (networks, shape.size)
    share: float = 1.0  # in the stack
    strength: float = 0.0  # of the prior, as chosen out of fold
    widening: float = 0.0  # added to every log spread
    out_of_fold: float = np.nan  # NLPD
    limits: Array | None = None  # (2, networks, outputs)
    tail: Tail | None = None

    @property
    def spread_factor(self) -> float:
        return float(np.exp(self.widening))

    @property
    def weight_counts(self) -> tuple[float, int]:
        """How many weights survive in the average network, and how many it began with. Biases are never pruned."""
        weights = self.weights[:, self.shape.classes() != BIAS]
        return int(np.count_nonzero(weights)) / len(weights), weights.shape[1]

    def outputs(self, rows: Rows) -> list[Array]:
        """(outputs, T) for each network."""

        def run(member: int) -> Array:
            outputs = Network(self.shape, rows).table(self.weights[member])[:-1]
            if self.limits is not None:
                outputs.clip(*self.limits[:, member, :, None], out=outputs)
            return self.form.bounded(outputs, self.widening)

        return parallel_map(run, range(len(self.weights)))

    def members(self, rows: Rows, missing: Array | float = 0.0) -> list[Distribution]:
        """Each network's distribution. ``missing`` is NaN on the rows that get none, and 0 on the rest."""
        return parallel_map(lambda outputs: self.form.distribution(outputs + missing, self.tail), self.outputs(rows))

    def find_limits(self, rows: Rows) -> Array:
        """Bounds that keep a far-off row from giving an absurd spread. A location may go on along a straight line."""
        tables = (Network(self.shape, rows).table(weights)[:-1] for weights in self.weights)
        limits = np.stack([[table.min(axis=1) - _MARGIN, table.max(axis=1) + _MARGIN] for table in tables], axis=1)
        if self.form.likelihood.scale != "log":
            limits[1, :, self.form.locations] = np.inf
        if self.form.likelihood.scale != "log" and not self.form.knee:
            limits[0, :, self.form.locations] = -np.inf
        return limits

    def survivors(self) -> Array:
        """Whether each network still has a path from each input to an output, (networks, inputs)."""
        hidden, output = self.shape.layers(self.weights != 0)
        heard = np.count_nonzero(output[:, :, : self.shape.units], axis=1) > 0
        paths = np.concatenate([hidden[:, :, :-1] & heard[:, :, None], output[:, :, self.shape.units : -1]], axis=1)
        return np.count_nonzero(paths, axis=1) > 0


@dataclass(frozen=True, eq=False)
class Model:
    """Tables are (T, features), in the predictors' own units. A row with a NaN gets a distribution of NaNs."""

    features: tuple[Feature, ...]
    scalings: tuple[Scaling, ...]
    committees: tuple[Committee, ...]

    @property
    def used(self) -> list[Committee]:
        return [committee for committee in self.committees if committee.share > 0]

    @property
    def member_weights(self) -> Array:
        return np.concatenate([np.full(len(c.weights), c.share / len(c.weights)) for c in self.used])

    def members(self, table: Array) -> tuple[Distribution, ...]:
        rows, missing = self._rows(table)
        return tuple(member for committee in self.used for member in committee.members(rows, missing))

    def distribution(self, table: Array) -> Mixture:
        return Mixture(self.members(table), self.member_weights)

    def gate(self, table: Array) -> tuple[list[str], Array] | None:
        """The names and probabilities of the weightiest mixture's components, averaged over its networks.

        Each network numbers its components in its own way, so normal ones are ordered by mean location.
        """
        mixtures = [committee for committee in self.committees if committee.form.components > 1]
        if not mixtures:
            return None
        committee = max(mixtures, key=lambda committee: committee.share)
        form = committee.form
        (rows, missing) = self._rows(table)
        total = np.zeros((form.components, len(table)))
        alike = len(set(form.parts)) == 1
        for outputs in committee.outputs(rows):
            total += form.gate(outputs)[np.argsort(outputs[form.locations].mean(axis=1)) if alike else slice(None)]
        middle = [f"Component {number}" for number in range(2, form.components)]
        names = ["Lowest component", *middle, "Highest component"] if alike else ["Gamma", "Log-normal"]
        return names, total / len(committee.weights) + missing

    def _rows(self, table: Array) -> tuple[Rows, Array]:
        inputs = standardise(self.scalings, table)
        missing = np.where(np.isnan(inputs).any(axis=1), np.nan, 0.0)
        return Rows(np.nan_to_num(inputs, copy=False)), missing
