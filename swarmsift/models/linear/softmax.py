"""The logistic loss with its gradient and Hessian, in float32, a tile of rows at a time.

A tile is (1 + columns, rows): a constant, then the centred columns, scaled to at most 1. A point holds one
coefficient for each of these and each output, output by output. Of two classes, the first has no output and scores 0.
"""

from typing import NamedTuple, Self

import numpy as np

from swarmsift.compiled import inline, inner, kernel
from swarmsift.models.kernels.arrays import peek
from swarmsift.models.kernels.distances import similarity
from swarmsift.models.kernels.lanes import (
    WIDTH,
    Lanes,
    absolute,
    if_equal,
    largest,
    load,
    maximum,
    multiply_add,
    splat,
    square_root,
    store,
    total,
)

from .algebra import add_dots
from .design import Design

_STRIP = 4 * WIDTH  # rows that are scored together
TILE_ROWS = 7 * _STRIP  # not a power of two, or all columns would compete for the same lines of the cache
_MOST_KEPT_CELLS = 8_000_000  # 32 MB; the tiles of a larger table are made again in each pass
_NEVER = -1e30  # the score of a class that the fit leaves out


class Tiles(NamedTuple):
    design: Design
    scales: np.ndarray  # of the columns in use
    cells: np.ndarray  # (tiles, 1 + columns, TILE_ROWS), or room for one tile
    n_tiles: int

    @classmethod
    def of(cls, design: Design) -> Self:
        design = design._replace(
            matrix=design.matrix.astype(np.float32, copy=False), centres=design.centres.astype(np.float32, copy=False)
        )
        n_tiles = -(-design.matrix.shape[1] // TILE_ROWS)
        height = 1 + len(design.columns)
        n_kept = n_tiles if n_tiles * height * TILE_ROWS <= _MOST_KEPT_CELLS else 1
        tiles = cls(
            design, np.empty(height - 1, np.float32), np.empty((n_kept, height, TILE_ROWS), np.float32), n_tiles
        )
        _prepare(tiles)
        return tiles


class Loss(NamedTuple):
    """Of one fit. The arrays by row are float32, and padded to whole tiles."""

    tiles: Tiles
    labels: np.ndarray
    weights: np.ndarray  # 0 for a row that it does not train on
    class_totals: np.ndarray  # of the weights
    penalties: np.ndarray  # the loss adds half of this times each squared coefficient; (1 + columns,)
    # Scratch.
    coefficients: np.ndarray  # the point, as float32 (outputs, 1 + columns)
    chances: np.ndarray  # (classes, TILE_ROWS); they start as scores
    errors: np.ndarray  # (classes, TILE_ROWS): the chance, less 1 for the row's own class
    vector: np.ndarray  # (2, TILE_ROWS)

    @classmethod
    def of(cls, design: Design, labels: np.ndarray, n_classes: int) -> Self:
        tiles = Tiles.of(design)
        height = tiles.cells.shape[1]
        padded_labels = np.zeros(tiles.n_tiles * TILE_ROWS, np.float32)
        padded_labels[: len(labels)] = labels
        return cls(
            tiles=tiles,
            labels=padded_labels,
            weights=np.zeros(len(padded_labels), np.float32),
            class_totals=np.zeros(n_classes),
            penalties=np.zeros(height),
            coefficients=np.empty((1 if n_classes == 2 else n_classes, height), np.float32),
            chances=np.empty((n_classes, TILE_ROWS), np.float32),
            errors=np.empty((n_classes, TILE_ROWS), np.float32),
            vector=np.empty((2, TILE_ROWS), np.float32),
        )


@inline
def rows_in(tiles: Tiles, number: int) -> int:
    return min(tiles.design.matrix.shape[1] - number * TILE_ROWS, TILE_ROWS)


@inline
def _padded_rows_in(tiles: Tiles, number: int) -> int:
    return (rows_in(tiles, number) + _STRIP - 1) & -_STRIP


@inner
def _fill(tiles: Tiles, number: int, out: np.ndarray) -> None:
    matrix, centres, columns = tiles.design
    n_rows = rows_in(tiles, number)
    for row in range(TILE_ROWS):
        out[0, row] = 1
    for at in range(len(columns)):
        source = columns[at] * matrix.shape[1] + number * TILE_ROWS
        centre, scale = centres[columns[at]], tiles.scales[at]
        cells = out[at + 1]
        for row in range(n_rows):
            cells[row] = (peek(matrix, source + row) - centre) * scale
        for row in range(n_rows, _padded_rows_in(tiles, number)):
            cells[np.uint64(row)] = 0


@kernel
def _prepare(tiles: Tiles) -> None:
    """Choose scales under which no product overflows, and fill the tiles that are kept."""
    matrix, centres, columns = tiles.design
    for at in range(len(columns)):
        cells, centre = matrix[columns[at]], centres[columns[at]]
        whole_lanes = len(cells) & -WIDTH
        reaches = splat(1)
        for row in range(0, whole_lanes, WIDTH):
            deviations = load(cells, row) - centre
            reaches = maximum(reaches, absolute(deviations))
        reach = largest(reaches)
        for row in range(whole_lanes, len(cells)):
            reach = max(reach, abs(cells[row] - centre))
        tiles.scales[at] = 1 / reach
    for number in range(len(tiles.cells)):
        _fill(tiles, number, tiles.cells[number])


@inner
def move_to(loss: Loss, point: np.ndarray) -> None:
    n_outputs, height = loss.coefficients.shape
    for output in range(n_outputs):
        for column in range(height):
            loss.coefficients[output, column] = peek(point, output * height + column)


@inner
def score_tile(loss: Loss, number: int) -> int:
    """Write each class's scores to `loss.chances`. Returns where in `loss.tiles.cells` the tile is."""
    tiles, scores = loss.tiles, loss.chances
    slot = min(number, len(tiles.cells) - 1)
    tile = tiles.cells[slot]
    if len(tiles.cells) < tiles.n_tiles:
        _fill(tiles, number, tile)
    first_with_output = len(scores) - len(loss.coefficients)
    for row in range(0, _padded_rows_in(tiles, number), _STRIP):
        for label in range(len(scores)):
            a = b = c = d = splat(0)
            if label >= first_with_output:
                for column in range(len(tile)):
                    coefficient = peek(loss.coefficients, (label - first_with_output) * len(tile) + column)
                    at = column * TILE_ROWS + row
                    a = multiply_add(load(tile, at), coefficient, a)
                    b = multiply_add(load(tile, at + WIDTH), coefficient, b)
                    c = multiply_add(load(tile, at + 2 * WIDTH), coefficient, c)
                    d = multiply_add(load(tile, at + 3 * WIDTH), coefficient, d)
            at = label * TILE_ROWS + row
            store(scores, at, a)
            store(scores, at + WIDTH, b)
            store(scores, at + 2 * WIDTH, c)
            store(scores, at + 3 * WIDTH, d)
    return slot


@inline
def _logarithm(x: Lanes) -> Lanes:
    """For x from 1 to a few hundred: 16 artanh((r - 1) / (r + 1)) of its eighth root r, by Taylor's series."""
    root = square_root(square_root(square_root(x)))
    ratio = (root - 1) / (root + 1)
    square = ratio * ratio
    series = multiply_add(square, 1 / 11, 1 / 9)
    series = multiply_add(series, square, 1 / 7)
    series = multiply_add(series, square, 1 / 5)
    series = multiply_add(series, square, 1 / 3)
    return multiply_add(series, square, 1) * ratio * 16


@inner
def _softmax(loss: Loss, number: int) -> tuple[float, float]:
    """Turn a tile's scores into chances and errors. Returns its loss, and its summed variance of being right."""
    chances, errors = loss.chances, loss.errors
    losses = variances = splat(0)
    for row in range(0, _padded_rows_in(loss.tiles, number), WIDTH):
        labels = load(loss.labels, number * TILE_ROWS + row)
        weights = load(loss.weights, number * TILE_ROWS + row)
        top = splat(_NEVER)
        for label in range(len(chances)):
            if loss.class_totals[label] > 0:
                top = maximum(top, load(chances, label * TILE_ROWS + row))
        own = others = own_lag = splat(0)
        for label in range(len(chances)):
            lag = top - (load(chances, label * TILE_ROWS + row) if loss.class_totals[label] > 0 else splat(_NEVER))
            power = similarity(lag, np.float32(1), np.float32(0))  # exp(-lag)
            store(chances, label * TILE_ROWS + row, power)
            own = if_equal(labels, label, power, own)
            own_lag = if_equal(labels, label, lag, own_lag)
            others = others + if_equal(labels, label, 0, power)
        share = 1 / (own + others)
        doubt = others * share  # 1 less the own class's chance would lose the digits of a sure row
        for label in range(len(chances)):
            chance = load(chances, label * TILE_ROWS + row) * share
            store(chances, label * TILE_ROWS + row, chance)
            store(errors, label * TILE_ROWS + row, if_equal(labels, label, 0 - doubt, chance))
        losses = multiply_add(weights, own_lag + _logarithm(own + others), losses)
        variances = multiply_add(weights, doubt * own * share, variances)
    return total(losses), total(variances)


@inner
def evaluate(loss: Loss, point: np.ndarray, gradient: np.ndarray) -> tuple[float, float]:
    """Write the gradient. Returns the loss, and its curvature when every row's own score moves."""
    n_outputs, height = loss.coefficients.shape
    move_to(loss, point)
    value = curvature = 0.0
    for output in range(n_outputs):
        for column in range(height):
            at = output * height + column
            gradient[at] = loss.penalties[column] * point[at]
            value += gradient[at] * point[at] / 2
    for number in range(loss.tiles.n_tiles):
        tile = loss.tiles.cells[score_tile(loss, number)]
        tile_value, tile_curvature = _softmax(loss, number)
        value += tile_value
        curvature += tile_curvature
        n_rows = _padded_rows_in(loss.tiles, number)
        for output in range(n_outputs):
            errors = loss.errors[len(loss.errors) - n_outputs + output]
            for row in range(0, n_rows, WIDTH):
                store(loss.vector, row, load(errors, row) * load(loss.weights, number * TILE_ROWS + row))
            add_dots(loss.vector[0], tile, n_rows, gradient[output * height :])
    return value, curvature


@inner
def _covariances(loss: Loss, number: int, label: int, other: int, out: np.ndarray) -> None:
    """Each row's weight times the second derivative of its loss in the scores of two classes."""
    for row in range(0, _padded_rows_in(loss.tiles, number), WIDTH):
        if label == other:
            error = load(loss.errors, label * TILE_ROWS + row)
            size = absolute(error)
            covariance = size * (1 - size)
        else:
            covariance = 0 - load(loss.chances, label * TILE_ROWS + row) * load(loss.chances, other * TILE_ROWS + row)
        store(out, row, covariance * load(loss.weights, number * TILE_ROWS + row))


@inner
def hessian(loss: Loss, point: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Write the blocks that `starts` marks, as `algebra` stores them."""
    n_outputs, height = loss.coefficients.shape
    first_with_output = len(loss.chances) - n_outputs
    covariances, weighted = loss.vector[0], loss.vector[1]
    move_to(loss, point)
    for at in range(len(out)):
        for place in range(at - starts[at]):
            out[at, place] = 0
        out[at, at - starts[at]] = loss.penalties[at % height]
    for number in range(loss.tiles.n_tiles):
        tile = loss.tiles.cells[score_tile(loss, number)]
        _softmax(loss, number)
        n_rows = _padded_rows_in(loss.tiles, number)
        for output in range(n_outputs):
            for other in range(starts[output * height] // height, output + 1):
                _covariances(loss, number, first_with_output + output, first_with_output + other, covariances)
                for column in range(height):
                    for row in range(0, n_rows, WIDTH):
                        store(weighted, row, load(covariances, row) * load(tile, column * TILE_ROWS + row))
                    at = output * height + column
                    first = max(starts[at] - other * height, 0)
                    stop = column + 1 if other == output else height
                    add_dots(weighted, tile[first:stop], n_rows, out[at, other * height + first - starts[at] :])
