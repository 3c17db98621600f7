"""Forward and back propagation through a network, a tile of 64 rows at a time."""

from typing import Any, NamedTuple

import numpy as np

from raingate.numerics import tiles
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.jit import inline, kernel
from raingate.numerics.tiles import GROUPS, PARTIALS, TILE
from raingate.station.losses import LOSS, TARGET, WET


class Workspace(NamedTuple):
    """A network's rows and likelihood, and its working memory."""

    data: Array  # (tiles, inputs + the constant 1 + target + wet, TILE)
    row_count: int
    units: int
    output_count: int
    stages: Array  # the addresses of the likelihood's kernels
    constants: Array  # what those kernels are told
    weights: Array  # in single precision
    alive: Array  # whether each hidden unit has any weight
    activations: Array  # (units, TILE)
    outputs: Array  # (GROUPS, SLOTS, WIDTH): what the likelihood reads
    slopes: Array  # (GROUPS, SLOTS, WIDTH): what it writes
    counted_slopes: Array  # (outputs, TILE): zero on rows that do not count
    counted: Array  # (TILE,): 1 on the rows that count
    sums: Array  # (weights, PARTIALS): running sums of the gradient


@inline
def _input_count(work: Workspace) -> int:
    """With the constant."""
    return work.data.shape[1] - 2


@inline
def _column(work: Workspace, tile: int, column: int) -> Any:
    return tiles.load(work.data, tile * work.data.shape[1] + column)


@inline
def _weight(work: Workspace, position: int) -> float:
    return work.weights[np.uint64(position)]  # unsigned, so that numba adds no test for a negative index


@inline
def _first_weight_of(work: Workspace, output: int) -> int:
    return work.units * _input_count(work) + output * (work.units + _input_count(work))


@inline
def _take_weights(work: Workspace, weights: Array) -> None:
    inputs = _input_count(work)
    for i in range(len(weights)):
        work.weights[i] = weights[i]
    for unit in range(work.units):
        work.alive[unit] = False
        for i in range(unit * inputs, (unit + 1) * inputs):
            work.alive[unit] |= work.weights[i] != 0.0


@inline
def _forward(work: Workspace, tile: int) -> None:
    """From a tile's inputs to its outputs, and on to the loss and its slopes."""
    inputs = _input_count(work)
    for unit in range(work.units):
        total = tiles.zeros()
        if work.alive[unit]:
            for i in range(inputs):
                total = tiles.add_scaled(total, _weight(work, unit * inputs + i), _column(work, tile, i))
            total = tiles.tanh(total)
        tiles.store(work.activations, unit, total)

    for output in range(work.output_count):
        total = tiles.zeros()
        first = _first_weight_of(work, output)
        for unit in range(work.units):
            total = tiles.add_scaled(total, _weight(work, first + unit), tiles.load(work.activations, unit))
        for i in range(inputs):
            total = tiles.add_scaled(total, _weight(work, first + work.units + i), _column(work, tile, i))
        tiles.widen(work.outputs, output, total)

    tiles.widen(work.outputs, TARGET, _column(work, tile, inputs))
    tiles.widen(work.outputs, WET, _column(work, tile, inputs + 1))
    for stage in range(len(work.stages)):
        tiles.run_stage(work.stages[stage], work.outputs, work.constants, work.slopes)


@inline
def _count_rows(work: Workspace, low: int, high: int, start: int, stop: int) -> None:
    """Keep the loss and the slopes of a tile's rows low:high, except those in start:stop."""
    whole = high - low == TILE and (high <= start or stop <= low)
    if not whole:
        for i in range(TILE):
            work.counted[i] = low + i < start or stop <= low + i < high
            if not work.counted[i]:
                work.slopes[i // WIDTH, LOSS, i % WIDTH] = 0.0
    for output in range(work.output_count):
        slope = tiles.narrow(work.slopes, output)
        if not whole:
            slope = tiles.times(slope, tiles.load(work.counted, 0))
        tiles.store(work.counted_slopes, output, slope)


@inline
def _backward(work: Workspace, tile: int) -> None:
    """Add a tile's part of the gradient to the running sums."""
    inputs = _input_count(work)
    for output in range(work.output_count):
        slope = tiles.load(work.counted_slopes, output)
        first = _first_weight_of(work, output)
        for unit in range(work.units):
            if work.alive[unit]:
                tiles.add_product(work.sums, first + unit, slope, tiles.load(work.activations, unit))
        for i in range(inputs):
            tiles.add_product(work.sums, first + work.units + i, slope, _column(work, tile, i))

    for unit in range(work.units):
        if work.alive[unit]:
            total = tiles.zeros()
            for output in range(work.output_count):
                weight = _weight(work, _first_weight_of(work, output) + unit)
                total = tiles.add_scaled(total, weight, tiles.load(work.counted_slopes, output))
            activation = tiles.load(work.activations, unit)
            slope = tiles.add_scaled(total, -1.0, tiles.times(total, tiles.times(activation, activation)))
            for i in range(inputs):
                tiles.add_product(work.sums, unit * inputs + i, slope, _column(work, tile, i))


@kernel(reorder=True)
def loss_and_gradient(work: Workspace, weights: Array, start: int, stop: int, gradient: Array) -> float:
    """The loss of the rows outside start:stop. Its gradient is left in ``gradient``."""
    _take_weights(work, weights)
    for i in range(len(weights)):
        for partial in range(PARTIALS):
            work.sums[i, partial] = 0.0

    loss = 0.0
    for tile in range(len(work.data)):
        low = tile * TILE
        high = min(low + TILE, work.row_count)
        if start <= low and high <= stop:
            continue
        _forward(work, tile)
        _count_rows(work, low, high, start, stop)
        for group in range(GROUPS):
            for lane in range(WIDTH):
                loss += work.slopes[group, LOSS, lane]
        _backward(work, tile)

    for i in range(len(weights)):
        gradient[i] = 0.0
        for partial in range(PARTIALS):
            gradient[i] += work.sums[i, partial]
    return loss


@kernel
def tabulate(work: Workspace, weights: Array, start: int, stop: int, table: Array) -> None:
    """Fill a table (outputs + 1, stop - start) with each output and then the loss, for the rows in start:stop."""
    _take_weights(work, weights)
    for tile in range(start // TILE, (stop + TILE - 1) // TILE):
        _forward(work, tile)
        for row in range(max(tile * TILE, start), min((tile + 1) * TILE, stop)):
            group, lane = divmod(row % TILE, WIDTH)
            for output in range(work.output_count):
                table[output, row - start] = work.outputs[group, output, lane]
            table[work.output_count, row - start] = work.slopes[group, LOSS, lane]
