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
from raingate.numerics.jit import kernel
from raingate.numerics.program import Stage, varied
from raingate.station import tiles
from raingate.station.losses import LOSS, TARGET, WET
from raingate.station.tiles import GROUPS, PARTIALS, SLOTS, TILE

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
        hidden[:, :-1], output[:, :-1] = HIDDEN, np.arange(1, self.outputs + 1)[:, None]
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
        self.shape, self.rows = shape, rows
        self.arguments = (
            rows.tiles,
            rows.count,
            shape.units,
            shape.outputs,
            np.array([stage.address for stage in stages], np.int64),
            np.array(constants, np.float64),
            varied(2 * GROUPS * SLOTS).reshape(2, GROUPS, SLOTS, WIDTH),
            _aligned(shape.units + shape.outputs + 1, TILE),
            _aligned(shape.size, PARTIALS),
        )

    def loss(self, weights: Array, left_out: tuple[int, int] = (0, 0)) -> tuple[float, Array]:
        """The negative log-likelihood and its gradient, summed over the rows outside a range."""
        gradient = np.empty(self.shape.size)
        return sweep(self.arguments, weights, left_out[0], left_out[1], gradient, np.empty((0, 0))), gradient

    def table(self, weights: Array, rows: tuple[int, int] | None = None) -> Array:
        """Each output and then the loss, for each row of a range: (outputs + 1, rows)."""
        start, stop = rows or (0, self.rows.count)
        table = np.empty((self.shape.outputs + 1, stop - start))
        sweep(self.arguments, weights, start, stop, np.empty(0), table)
        return table


@kernel(reorder=True)
def sweep(arguments: Any, weights: Array, start: int, stop: int, gradient: Array, table: Array) -> float:
    """Fill ``gradient`` from the rows outside start:stop or, if it is empty, ``table`` from the rows inside."""
    data, count, units, outputs, stages, constants, work, held, sums = arguments
    columns, learning = data.shape[1], len(gradient) > 0
    width = columns - 2
    first_output, output_width = units * width, units + width
    row, slopes, counted = work[0], work[1], units + outputs  # `held` keeps activations, slopes and the row mask
    single, alive = np.empty(len(weights), np.float32), np.empty(units, np.bool_)
    for i in range(len(weights)):
        single[i] = weights[i]
        for partial in range(PARTIALS):
            sums[i, partial] = 0.0
    for unit in range(units):
        alive[unit] = False
        for i in range(unit * width, (unit + 1) * width):
            alive[unit] |= single[i] != 0.0

    loss = 0.0
    for tile in range(len(data)):
        low, high, base = tile * TILE, min(tile * TILE + TILE, count), tile * columns
        if (start <= low and high <= stop) if learning else (high <= start or stop <= low):
            continue
        for unit in range(units):
            total = tiles.zeros()
            if alive[unit]:
                for i in range(width):
                    total = tiles.add_scaled(total, single[np.uint64(unit * width + i)], tiles.load(data, base + i))
                total = tiles.tanh(total)
            tiles.store(held, unit, total)
        for output in range(outputs):
            total, first = tiles.zeros(), first_output + output * output_width
            for unit in range(units):
                total = tiles.add_scaled(total, single[np.uint64(first + unit)], tiles.load(held, unit))
            for i in range(width):
                total = tiles.add_scaled(total, single[np.uint64(first + units + i)], tiles.load(data, base + i))
            tiles.widen(row, output, total)
        tiles.widen(row, TARGET, tiles.load(data, base + width))
        tiles.widen(row, WET, tiles.load(data, base + width + 1))
        for stage in range(len(stages)):
            tiles.run_stage(stages[stage], row, constants, slopes)

        if not learning:
            for i in range(max(low, start) - low, min(high, stop) - low):
                for output in range(outputs):
                    table[output, low + i - start] = row[i // WIDTH, output, i % WIDTH]
                table[outputs, low + i - start] = slopes[i // WIDTH, LOSS, i % WIDTH]
            continue
        whole = high - low == TILE and (high <= start or stop <= low)
        if not whole:
            for i in range(TILE):
                held[counted, i] = low + i < start or stop <= low + i < high
                if not held[counted, i]:
                    slopes[i // WIDTH, LOSS, i % WIDTH] = 0.0
        for group in range(GROUPS):
            for lane in range(WIDTH):
                loss += slopes[group, LOSS, lane]
        for output in range(outputs):
            slope, first = tiles.narrow(slopes, output), first_output + output * output_width
            if not whole:
                slope = tiles.times(slope, tiles.load(held, counted))
            tiles.store(held, units + output, slope)
            for unit in range(units):
                if alive[unit]:
                    tiles.add_product(sums, first + unit, slope, tiles.load(held, unit))
            for i in range(width):
                tiles.add_product(sums, first + units + i, slope, tiles.load(data, base + i))
        for unit in range(units):
            if alive[unit]:
                total, activation = tiles.zeros(), tiles.load(held, unit)
                for output in range(outputs):
                    weight = single[np.uint64(first_output + output * output_width + unit)]
                    total = tiles.add_scaled(total, weight, tiles.load(held, units + output))
                slope = tiles.add_scaled(total, -1.0, tiles.times(total, tiles.times(activation, activation)))
                for i in range(width):
                    tiles.add_product(sums, unit * width + i, slope, tiles.load(data, base + i))

    for i in range(len(gradient)):
        gradient[i] = 0.0
        for partial in range(PARTIALS):
            gradient[i] += sums[i, partial]
    return loss
