"""A perceptron with one tanh layer, and direct links from the predictors to the outputs.

Weights are one flat vector: a row of (inputs, bias) for each hidden unit, then a row of (units, inputs, bias)
for each output.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.program import Stage
from raingate.numerics.series import varied
from raingate.numerics.tiles import GROUPS, PARTIALS, SLOTS, TILE
from raingate.station.propagation import Workspace, loss_and_gradient, tabulate

BIAS, HIDDEN = -1, 0  # weight classes; output o has class o + 1


@dataclass(frozen=True)
class Shape:
    inputs: int
    units: int
    outputs: int

    @property
    def size(self) -> int:
        return self.units * (self.inputs + 1) + self.outputs * (self.units + self.inputs + 1)

    def layers(self, weights: Array) -> tuple[Array, Array]:
        """Views of the hidden and the output layer. Leading axes are kept."""
        hidden, output = np.split(weights, [self.units * (self.inputs + 1)], axis=-1)
        leading = weights.shape[:-1]
        return hidden.reshape(*leading, self.units, -1), output.reshape(*leading, self.outputs, -1)

    def classes(self) -> Array:
        classes = np.full(self.size, BIAS)
        hidden, output = self.layers(classes)
        hidden[:, :-1] = HIDDEN
        output[:, :-1] = np.arange(1, self.outputs + 1)[:, None]
        return classes


def _aligned(*shape: int) -> Array:
    """Single-precision zeros that start on a cache line."""
    size = int(np.prod(shape))
    return varied(size // (2 * WIDTH) + 1).reshape(-1).view(np.float32)[:size].reshape(shape)


class Rows:
    """Standardised inputs and targets, in tiles: (tiles, inputs + the constant 1 + target + wet, TILE)."""

    def __init__(self, inputs: Array, target: Array | float = 0.0, wet: Array | float = 1.0) -> None:
        self.count = len(inputs)
        self.tiles = _aligned(-(-self.count // TILE), inputs.shape[1] + 3, TILE)
        padded = np.zeros(len(self.tiles) * TILE, np.float32)
        for number, column in enumerate([*inputs.T, 1.0, target, wet]):
            padded[: self.count] = column
            self.tiles[:, number] = padded.reshape(-1, TILE)


class Network:
    """A shape, a likelihood and rows to evaluate them on. It owns working memory, so one thread uses it at a time."""

    def __init__(self, shape: Shape, rows: Rows, stages: Sequence[Stage] = (), constants: Any = (0.0,)) -> None:
        self.shape = shape
        self.rows = rows
        outputs, slopes = varied(2 * GROUPS * SLOTS).reshape(2, GROUPS, SLOTS, WIDTH)
        self.workspace = Workspace(
            data=rows.tiles,
            row_count=rows.count,
            units=shape.units,
            output_count=shape.outputs,
            stages=np.array([stage.address for stage in stages], np.int64),
            constants=np.array(constants, np.float64),
            weights=_aligned(shape.size),
            alive=np.zeros(shape.units, bool),
            activations=_aligned(shape.units, TILE),
            outputs=outputs,
            slopes=slopes,
            counted_slopes=_aligned(shape.outputs, TILE),
            counted=_aligned(TILE),
            sums=_aligned(shape.size, PARTIALS),
        )

    def loss(self, weights: Array, left_out: tuple[int, int] = (0, 0)) -> tuple[float, Array]:
        """The negative log-likelihood and its gradient, summed over the rows outside a range."""
        gradient = np.empty(self.shape.size)
        return loss_and_gradient(self.workspace, weights, *left_out, gradient), gradient

    def table(self, weights: Array, rows: tuple[int, int] | None = None) -> Array:
        """Each output and then the loss, for each row of a range: (outputs + 1, rows)."""
        start, stop = rows or (0, self.rows.count)
        table = np.empty((self.shape.outputs + 1, stop - start))
        tabulate(self.workspace, weights, start, stop, table)
        return table
