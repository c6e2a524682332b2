"""Cross-validated k-nearest-neighbour predictions. Of rows whose distances come out equal, the earliest wins.

Rows are sorted by fold, and a row's place in that order is its position. Each distance is computed once and
serves both of its rows. A vector loop measures a tile, 16 positions by up to 128 earlier ones, and notes the
hits: distances within a row's radius, which is its k-th smallest so far. A scalar loop inserts those few.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from swarmsift.compiled import inline, inner, kernel
from swarmsift.models.batch import SOUND, Batch, Rows
from swarmsift.threads import Scratch

from .distances import pack, selected_columns, square_norms, to_next_four
from .lanes import WIDTH, at_most_bits, if_less, load, peek, store
from .signals import is_halted, take_ticket

_TILE_ROWS = 128  # 8 kB of distances, which stay in the first-level cache
_MIN_DIMS_FOR_DOT_PRODUCTS = 12  # with fewer, exact distances cost little more
_NEAR_SHARE_OF_NORM = 2e-4  # dot products err by a millionth of the squared norm: 0.5% of a radius this small
_UNBOUNDED = 3e38  # a radius near the largest float32, which still keeps out an infinite distance
_NOT_PREDICTED = -1  # a radius that no distance is within
_ALL_LANES = (1 << WIDTH) - 1

# A neighbour is one int64: the bits of its float32 distance, then its row. So neighbours sort by distance, then row.
_ROW_BITS = 32
_ROW_MASK = (1 << _ROW_BITS) - 1
_NO_NEIGHBOUR = 0x7F7FFFFF << _ROW_BITS  # at the largest float32


class Workspace(NamedTuple):
    """One thread's memory. Distances are squared."""

    columns: np.ndarray  # the candidate's matrix columns
    order: np.ndarray  # (positions,) the row at each
    fold_start: np.ndarray  # (positions,) the first position of its fold, as float32
    packed: np.ndarray
    neighbours: np.ndarray  # flat (positions, k), nearest first
    norms: np.ndarray  # (positions,)
    radius: np.ndarray  # (positions,)
    radius_bits: np.ndarray  # the same memory as int32
    tile: np.ndarray  # flat (_TILE_ROWS, WIDTH) distances
    tile_bits: np.ndarray  # the same memory as int32
    hits: np.ndarray  # two lists; an entry is an earlier position, then a bit for each lane that hit
    weights: np.ndarray  # (rows,) from `vote_weights`
    votes: np.ndarray  # (classes + 1,) zero between uses


FoldOrder = tuple[np.ndarray, np.ndarray]


def fold_order(rows: Rows) -> FoldOrder:
    """The workspace's `order` and `fold_start`, which all threads and candidates share."""
    order = np.argsort(rows.folds, kind="stable")
    sorted_folds = rows.folds[order]
    fold_start = np.searchsorted(sorted_folds, sorted_folds)
    return order, np.append(fold_start, np.zeros(WIDTH)).astype(np.float32)


def vote_weights(weights: np.ndarray) -> np.ndarray:
    """Rounded to float32, so that their float64 sums are exact and a close vote ends the same in any order."""
    return np.maximum(weights, np.finfo(np.float32).tiny).astype(np.float32).astype(float)


def workspace(rows: Rows, by_fold: FoldOrder, weights: np.ndarray, scratch: Scratch, largest_k: int) -> Workspace:
    order, fold_start = by_fold
    size = len(rows.labels) + WIDTH  # the last block may run past the last row
    radius = scratch("radius", size)
    tile = scratch("tile", _TILE_ROWS * WIDTH)
    return Workspace(
        columns=np.empty(len(rows.matrix), np.int64),
        order=order,
        fold_start=fold_start,
        packed=scratch("packed", size * len(rows.matrix)),
        neighbours=np.empty(size * largest_k, np.int64),
        norms=scratch("norms", size),
        radius=radius,
        radius_bits=radius.view(np.int32),
        tile=tile,
        tile_bits=tile.view(np.int32),
        hits=np.empty(2 * (_TILE_ROWS + 1), np.int64),
        weights=weights,
        votes=np.zeros(rows.n_classes + 1),
    )


@inline
def _insert(work: Workspace, k: int, position: int, cell: int, other: int) -> None:
    """Offer position `other`, whose distance is in that cell of the tile, as a neighbour of `position`."""
    carried = (np.int64(peek(work.tile_bits, cell)) << _ROW_BITS) | peek(work.order, other)
    kept = carried
    for at in range(np.uint64(position * k), np.uint64(position * k + k)):
        present = work.neighbours[at]
        kept = min(present, carried)
        carried = max(present, carried)
        work.neighbours[at] = kept
    work.radius_bits[np.uint64(position)] = kept >> _ROW_BITS


@inline
def _measure_tile(work: Workspace, block: int, first: int, stop: int, dims: int, norms: np.ndarray) -> None:
    """Fill the tile with the distances from a block to the positions `first` up to `stop`."""
    for other in range(first, stop, 4):
        cell = (other - first) * WIDTH
        to_a, to_b, to_c, to_d = to_next_four(work.packed, block, other, dims, norms)
        store(work.tile, cell, to_a)
        store(work.tile, cell + WIDTH, to_b)
        store(work.tile, cell + 2 * WIDTH, to_c)
        store(work.tile, cell + 3 * WIDTH, to_d)


@inline
def _keep_earlier_folds(work: Workspace, block: int, first: int, stop: int) -> None:
    """Make the tile's distances infinite where the other position is not in an earlier fold than the lane's."""
    fold_starts = load(work.fold_start, block)
    for other in range(first, stop):
        cell = (other - first) * WIDTH
        store(work.tile, cell, if_less(other, fold_starts, load(work.tile, cell), np.inf))


@inline
def _insert_hits(work: Workspace, block: int, first: int, stop: int, k: int, both_ways: bool) -> None:
    """Update the neighbours of the block's rows from the tile and, if `both_ways`, those of the other rows."""
    hits = work.hits
    block_radii = load(work.radius, block)
    block_hits_end = 0
    other_hits_end = _TILE_ROWS + 1
    for other in range(first, stop):
        distances = load(work.tile, (other - first) * WIDTH)
        for_block = at_most_bits(distances, block_radii)
        for_other = at_most_bits(distances, peek(work.radius, other))
        # Always writing, and advancing only on a hit, avoids a branch that the processor could not predict.
        hits[np.uint64(block_hits_end)] = (other << WIDTH) | for_block
        hits[np.uint64(other_hits_end)] = (other << WIDTH) | for_other
        block_hits_end += for_block != 0
        other_hits_end += for_other != 0

    for hit in hits[:block_hits_end]:
        other = hit >> WIDTH
        lanes = hit & _ALL_LANES
        while lanes:
            lane = trailing_zeros(lanes)
            lanes &= lanes - 1  # clears that bit
            _insert(work, k, block + lane, (other - first) * WIDTH + lane, other)
    if both_ways:
        for hit in hits[_TILE_ROWS + 1 : other_hits_end]:
            other = hit >> WIDTH
            lanes = hit & _ALL_LANES
            while lanes:
                lane = trailing_zeros(lanes)
                lanes &= lanes - 1
                _insert(work, k, other, (other - first) * WIDTH + lane, block + lane)


@inner
def _compare_with_earlier_folds(
    work: Workspace, block: int, size: int, dims: int, k: int, both_ways: bool, norms: np.ndarray
) -> None:
    """Compare the 16 rows from position `block` with all rows of earlier folds, a tile at a time."""
    last_in_block = min(block + WIDTH, size) - 1
    end = int(work.fold_start[last_in_block])
    first = 0
    while first < end:
        # Radii shrink fastest at the start, so tiles begin small and grow by half, in fours.
        tile_rows = min(4 + 4 * (first >> 3), _TILE_ROWS)
        stop = min(first + tile_rows, end)
        _measure_tile(work, block, first, stop, dims, norms)
        if stop > work.fold_start[block] or block + WIDTH > size:
            _keep_earlier_folds(work, block, first, stop)
        _insert_hits(work, block, first, stop, k, both_ways)
        first = stop


@inline
def _cast_votes(rows: Rows, work: Workspace, nearest: np.ndarray) -> float:
    """Add each neighbour's weight to its class in `work.votes`, and return the weight of them all."""
    total = 0.0
    for neighbour in nearest:
        row = neighbour & _ROW_MASK
        weight = peek(work.weights, row)
        total += weight
        if neighbour != _NO_NEIGHBOUR:
            work.votes[np.uint64(peek(rows.labels, row))] += weight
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


@inline
def _mean_target(rows: Rows, work: Workspace, nearest: np.ndarray) -> float:
    total = weighted_sum = 0.0
    for neighbour in nearest:
        row = neighbour & _ROW_MASK
        weight = peek(work.weights, row)
        total += weight
        if neighbour != _NO_NEIGHBOUR:
            weighted_sum += weight * peek(rows.targets, row)
    return weighted_sum / total


@inner
def _predict_rows(rows: Rows, batch: Batch, work: Workspace, candidate: int, k: int) -> None:
    """Fill in the candidate's results for the held-out rows, from their neighbours."""
    n_outputs = batch.outputs.shape[2]
    first_scored = rows.n_classes - n_outputs  # of two classes, only the second has a score
    for position in range(len(rows.labels)):
        row = work.order[position]
        if rows.folds[row] < 0:
            continue
        nearest = work.neighbours[position * k : position * k + k]
        if n_outputs == 0:
            _cast_votes(rows, work, nearest)
            batch.predictions[candidate, row] = _winner(work.votes)
        elif len(rows.targets) > 0:
            batch.outputs[candidate, row, 0] = _mean_target(rows, work, nearest)
        else:
            total = _cast_votes(rows, work, nearest)
            for output in range(n_outputs):
                batch.outputs[candidate, row, output] = work.votes[first_scored + output] / total
            work.votes[:] = 0


@inner
def _too_near_for_dot_products(work: Workspace, size: int) -> bool:
    """Whether many of the first `size` rows have neighbours so close that rounding may have reordered them."""
    near = coincident = 0
    for position in range(size):
        near += 0 < work.radius[position] < _NEAR_SHARE_OF_NORM * work.norms[position]
        coincident += work.radius[position] == 0
    # Near rows may move the score by 1% at most. A radius of zero mostly means true copies, so more may have it.
    return near > size // 100 or coincident > size // 4


@inner
def _find_neighbours(rows: Rows, work: Workspace, dims: int, k: int, norms: np.ndarray, halt: np.ndarray) -> bool:
    """Fill `work.neighbours`, from dot products unless `norms` is empty. False when those prove too rough."""
    size = len(rows.labels)
    for at in range(size * k):
        work.neighbours[at] = _NO_NEIGHBOUR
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
        pack(rows.matrix, work.columns[:dims], work.order, work.packed)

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
