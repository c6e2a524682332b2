"""Cross-validated k-nearest-neighbour predictions. Of rows whose distances come out equal, the earliest wins.

Rows are sorted by fold, and a row's place in that order is its position. Each distance is computed once and
serves both of its rows. A tile holds the distances between two blocks of 16 positions. The rows of a block take
a new neighbour together, each in its lane, if it lies within the radius of one: that row's k-th distance so far.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from swarmsift.compiled import inline, inner, kernel
from swarmsift.models.batch import SOUND, Batch, Rows
from swarmsift.threads import Scratch

from .arrays import peek
from .distances import measure_tile, pack, padded, selected_columns, square_norms
from .lanes import WIDTH, at_most_bits, if_less, load, maximum, minimum, single, store, tagged, transpose
from .signals import is_halted, take_ticket

_MIN_DIMS_FOR_DOT_PRODUCTS = 12  # with fewer, exact distances cost little more
_NEAR_SHARE_OF_NORM = 2e-4  # dot products err by a millionth of the squared norm: 0.5% of a radius this small
_COINCIDENT = np.float32(1e-37)  # stands in for a distance of zero, which its tag would make a slow denormal number
_UNBOUNDED = 2.0**127  # the radius of a row that lacks a neighbour, and what stands in that one's place
_OUT_OF_REACH = 3e38  # further still, and finite
_NOT_PREDICTED = -1  # a radius that no distance is within
_ROW_MASK = (1 << 28) - 1  # a neighbour is its distance, `tagged` with its row
_NO_NEIGHBOUR = int(np.float64(_UNBOUNDED).view(np.int64))
_MIRRORED = WIDTH * WIDTH  # where the tile's mirror image starts


class Workspace(NamedTuple):
    """One thread's memory. Distances are squared."""

    columns: np.ndarray  # the candidate's matrix columns
    order: np.ndarray  # (positions,) the row at each; the padding repeats the last
    fold_start: np.ndarray  # (positions,) the first position of its fold, as float32
    packed: np.ndarray
    neighbours: np.ndarray  # float64, flat (blocks, k, WIDTH), nearest first
    neighbour_bits: np.ndarray  # the same memory as int64
    norms: np.ndarray  # (positions,)
    radius: np.ndarray  # (positions,)
    tile: np.ndarray  # flat (2, WIDTH, WIDTH): distances, and their mirror image
    weights: np.ndarray  # (rows,) from `vote_weights`
    votes: np.ndarray  # (classes + 1,) zero between uses


FoldOrder = tuple[np.ndarray, np.ndarray]


def fold_order(rows: Rows) -> FoldOrder:
    """The workspace's `order` and `fold_start`, which all threads and candidates share."""
    order = np.argsort(rows.folds, kind="stable")
    sorted_folds = rows.folds[order]
    fold_start = np.searchsorted(sorted_folds, sorted_folds)
    return np.pad(order, (0, WIDTH), "edge"), np.append(fold_start, np.zeros(WIDTH)).astype(np.float32)


def vote_weights(weights: np.ndarray) -> np.ndarray:
    """Rounded to float32, so that their float64 sums are exact and a close vote ends the same in any order."""
    return np.maximum(weights, np.finfo(np.float32).tiny).astype(np.float32).astype(float)


def workspace(rows: Rows, by_fold: FoldOrder, weights: np.ndarray, scratch: Scratch, largest_k: int) -> Workspace:
    order, fold_start = by_fold
    size = len(rows.labels) + WIDTH  # the last block may run past the last row
    neighbours = scratch("neighbours", size * largest_k, np.float64)
    return Workspace(
        columns=np.empty(len(rows.matrix), np.int64),
        order=order,
        fold_start=fold_start,
        packed=scratch("packed", size * len(rows.matrix)),
        neighbours=neighbours,
        neighbour_bits=neighbours.view(np.int64),
        norms=scratch("norms", size),
        radius=scratch("radius", size),
        tile=scratch("tile", 2 * WIDTH * WIDTH),
        weights=weights,
        votes=np.zeros(rows.n_classes + 1),
    )


@inline
def _insert(work: Workspace, k: int, block: int, other: int, tile_start: int, lines: int) -> None:
    """Offer rows of the block `other` as neighbours to all rows of `block`. `lines` has a bit for each to offer."""
    first = block * k
    last = first + (k - 1) * WIDTH
    while lines:
        line = trailing_zeros(lines)
        lines &= lines - 1  # clears that bit
        distances = maximum(minimum(load(work.tile, tile_start + line * WIDTH), _OUT_OF_REACH), _COINCIDENT)
        carried = tagged(distances, peek(work.order, other + line))
        for cell in range(first, last + 1, WIDTH):
            present = load(work.neighbours, cell)
            store(work.neighbours, cell, minimum(present, carried))
            carried = maximum(present, carried)
    store(work.radius, block, minimum(single(load(work.neighbours, last)), load(work.radius, block)))


@inline
def _keep_earlier_folds(work: Workspace, block: int, other: int) -> None:
    """Put the tile's distances out of reach where the other position is not in an earlier fold than the lane's."""
    fold_starts = load(work.fold_start, block)
    for line in range(WIDTH):
        distances = load(work.tile, line * WIDTH)
        store(work.tile, line * WIDTH, if_less(other + line, fold_starts, distances, _OUT_OF_REACH))


@inline
def _within_a_radius(work: Workspace, block: int, other: int) -> tuple[int, int]:
    """A bit for each row of `other` that some row of `block` would take as a neighbour, and the other way round."""
    radii = load(work.radius, block)
    for_block = for_other = 0
    for line in range(WIDTH):
        distances = load(work.tile, line * WIDTH)
        for_block |= (at_most_bits(distances, radii) != 0) << line
        for_other |= at_most_bits(distances, peek(work.radius, other + line))
    return for_block, for_other


@inner
def _compare_with_earlier_folds(
    work: Workspace, block: int, size: int, dims: int, k: int, both_ways: bool, norms: np.ndarray
) -> None:
    """Compare the 16 rows from position `block` with all rows of earlier folds, a tile at a time."""
    last_in_block = min(block + WIDTH, size) - 1
    for other in range(0, int(work.fold_start[last_in_block]), WIDTH):
        measure_tile(work.packed, block, other, dims, norms, work.tile, 0, WIDTH)
        if other + WIDTH > work.fold_start[block] or block + WIDTH > size:
            _keep_earlier_folds(work, block, other)
        for_block, for_other = _within_a_radius(work, block, other)
        if for_block:
            _insert(work, k, block, other, 0, for_block)
        if for_other and both_ways:
            transpose(work.tile, 0, work.tile, _MIRRORED, WIDTH)
            _insert(work, k, other, block, _MIRRORED, for_other)


@inline
def _cast_votes(rows: Rows, work: Workspace, nearest: np.ndarray) -> float:
    """Add each neighbour's weight to its class in `work.votes`, and return the weight of them all.

    In regression the one class gets the weights times the targets.
    """
    total = 0.0
    for neighbour in nearest:
        row = neighbour & _ROW_MASK
        weight = peek(work.weights, row)
        total += weight
        vote = weight * peek(rows.targets, row) if len(rows.targets) > 0 else weight
        if neighbour != _NO_NEIGHBOUR:
            work.votes[np.uint64(peek(rows.labels, row))] += vote
    return total


@inline
def _winner(votes: np.ndarray) -> int:
    """The class with most votes. Clears the votes."""
    # Floats that are not negative sort as their bits do, and whole numbers are compared without a branch.
    winner = winner_bits = 0
    for label in range(len(votes)):
        bits = int(np.float64(votes[label]).view(np.int64))
        winner = label if bits > winner_bits else winner
        winner_bits = max(winner_bits, bits)
        votes[label] = 0
    return winner


@inner
def _predict_rows(rows: Rows, batch: Batch, work: Workspace, candidate: int, k: int) -> None:
    """Fill in the candidate's results for the held-out rows, from their neighbours."""
    n_outputs = batch.outputs.shape[2]
    first_scored = rows.n_classes - n_outputs  # of two classes, only the second has a score
    for position in range(len(rows.labels)):
        row = work.order[position]
        if rows.folds[row] < 0:
            continue
        first = (position & -WIDTH) * k + position % WIDTH
        nearest = work.neighbour_bits[first : first + k * WIDTH : WIDTH]
        total = _cast_votes(rows, work, nearest)
        if n_outputs == 0:
            batch.predictions[candidate, row] = _winner(work.votes)
        else:
            for output in range(n_outputs):
                batch.outputs[candidate, row, output] = work.votes[first_scored + output] / total
            work.votes[:] = 0


@inner
def _too_near_for_dot_products(work: Workspace, size: int) -> bool:
    """Whether many of the first `size` rows have neighbours so close that rounding may have reordered them."""
    near = coincident = 0
    for position in range(size):
        near += _COINCIDENT < work.radius[position] < _NEAR_SHARE_OF_NORM * work.norms[position]
        coincident += work.radius[position] == _COINCIDENT
    # Near rows may move the score by 1% at most. A radius of zero mostly means true copies, so more may have it.
    return near > size // 100 or coincident > size // 4


@inner
def _find_neighbours(rows: Rows, work: Workspace, dims: int, k: int, norms: np.ndarray, halt: np.ndarray) -> bool:
    """Fill `work.neighbours`, from dot products unless `norms` is empty. False when those prove too rough."""
    size = len(rows.labels)
    for cell in range(0, padded(size) * k, WIDTH):
        store(work.neighbours, cell, _UNBOUNDED)
    for position in range(size + WIDTH):
        held_out = position < size and rows.folds[work.order[position]] >= 0
        work.radius[position] = _UNBOUNDED if held_out else _NOT_PREDICTED
    uses_dot_products = len(norms) > 0
    early_check = (size // 3) & -WIDTH  # the block a third of the way through, where roughness often shows already
    for block in range(0, size, WIDTH):
        if uses_dot_products and block == early_check and _too_near_for_dot_products(work, block):
            return False
        if not is_halted(halt):
            _compare_with_earlier_folds(work, block, size, dims, k, not rows.ordered, norms)
    return not (uses_dot_products and _too_near_for_dot_products(work, size))


@kernel
def predict_batch(rows: Rows, batch: Batch, work: Workspace, ks: np.ndarray) -> None:
    """Take candidates from `batch` until none is left, and fill in their results. `ks` is (candidates,)."""
    size = len(rows.labels)
    for _ in range(len(batch.masks)):
        candidate = take_ticket(batch.ticket)
        if candidate >= len(batch.masks):
            return
        k = int(ks[candidate])
        dims = selected_columns(batch.masks[candidate], rows.offsets, work.columns)
        pack(rows.matrix, work.columns[:dims], work.order[:size], work.packed)

        found = False
        if dims >= _MIN_DIMS_FOR_DOT_PRODUCTS:
            square_norms(work.packed, size, dims, work.norms)
            found = _find_neighbours(rows, work, dims, k, work.norms, batch.halt)
        if not found:
            _find_neighbours(rows, work, dims, k, work.norms[:0], batch.halt)
        if is_halted(batch.halt):
            return

        _predict_rows(rows, batch, work, candidate, k)
        batch.status[candidate] = SOUND
