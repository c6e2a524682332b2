"""Cross-validated k-nearest-neighbour predictions. Of rows whose distances come out equal, the earliest wins.

Rows are sorted by fold, and each distance is computed once and serves both of its rows. The vector loop only
notes the distances that beat a row's k-th so far; a scalar loop then files those few.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from swarmsift.compiled import inline, inner, kernel
from swarmsift.models.batch import SOUND, Batch, Rows
from swarmsift.threads import Scratch

from .distances import pack, selected_columns, square_norms, to_next_four
from .lanes import WIDTH, at_most_bits, fetch_add, if_less, load, peek, store

_STRETCH = 128  # rows between two updates of the thresholds
_ROUGH_FROM_DIMS = 12  # with fewer, exact distances cost little more
_NOBODY = 0x7F7FFFFF << 32  # the largest float32
_LOW_HALF = 0xFFFFFFFF


class Workspace(NamedTuple):
    columns: np.ndarray
    order: np.ndarray  # the table row at each position
    fold_start: np.ndarray  # per position, as float32
    packed: np.ndarray
    neighbours: np.ndarray  # k ascending keys a position: distance bits, then table row
    norms: np.ndarray
    reach: np.ndarray  # the k-th distance of each position, or -1 when it needs no neighbours
    reach_bits: np.ndarray
    stretch: np.ndarray
    stretch_bits: np.ndarray
    notes: np.ndarray
    votes: np.ndarray


FoldOrder = tuple[np.ndarray, np.ndarray]


def fold_order(rows: Rows) -> FoldOrder:
    order = np.argsort(rows.folds, kind="stable")
    starts = np.searchsorted(rows.folds[order], rows.folds[order])
    return order, np.append(starts, np.zeros(WIDTH)).astype(np.float32)


def workspace(rows: Rows, by_fold: FoldOrder, scratch: Scratch, largest_k: int) -> Workspace:
    size, (order, fold_start) = len(rows.labels) + WIDTH, by_fold
    reach, stretch = scratch("reach", size), scratch("stretch", _STRETCH * WIDTH)
    return Workspace(
        columns=np.empty(len(rows.matrix), np.int64),
        order=order,
        fold_start=fold_start,
        packed=scratch("packed", size * len(rows.matrix)),
        neighbours=np.empty(size * largest_k, np.int64),
        norms=scratch("norms", size),
        reach=reach,
        reach_bits=reach.view(np.int32),
        stretch=stretch,
        stretch_bits=stretch.view(np.int32),
        notes=np.empty(2 * _STRETCH + 2, np.int64),
        votes=np.zeros(rows.n_classes + 1, np.int64),
    )


@inline
def _file(work: Workspace, k: int, position: int, cell: int, other: int) -> None:
    key = np.int64(peek(work.stretch_bits, cell)) << 32 | peek(work.order, other)
    last = key
    for at in range(np.uint64(position * k), np.uint64(position * k + k)):
        held = work.neighbours[at]
        last, key = min(held, key), max(held, key)
        work.neighbours[at] = last
    work.reach_bits[np.uint64(position)] = last >> 32


@inner
def _meet_earlier_folds(
    work: Workspace, block: int, size: int, dims: int, k: int, mutual: bool, norms: np.ndarray
) -> None:
    """Introduce the 16 rows from position `block` and the rows of earlier folds to one another."""
    packed, reach, notes = work.packed, work.reach, work.notes
    limits, end = load(work.fold_start, block), int(work.fold_start[min(block + WIDTH, size) - 1])
    first = 0
    while first < end:
        stop, own_reach = min(first + min(4 + (first >> 3 << 2), _STRETCH), end), load(reach, block)
        for row in range(first, stop, 4):
            at = (row - first) * WIDTH
            to_a, to_b, to_c, to_d = to_next_four(packed, block, row, dims, norms)
            store(work.stretch, at, to_a)
            store(work.stretch, at + WIDTH, to_b)
            store(work.stretch, at + 2 * WIDTH, to_c)
            store(work.stretch, at + 3 * WIDTH, to_d)
        if stop > work.fold_start[block] or block + WIDTH > size:
            for row in range(first, stop):
                at = (row - first) * WIDTH
                store(work.stretch, at, if_less(row, limits, load(work.stretch, at), np.inf))
        forward, backward = 0, _STRETCH + 1
        for row in range(first, stop):
            distance = load(work.stretch, (row - first) * WIDTH)
            ours, theirs = at_most_bits(distance, own_reach), at_most_bits(distance, peek(reach, row))
            notes[np.uint64(forward)], notes[np.uint64(backward)] = row << WIDTH | ours, row << WIDTH | theirs
            forward, backward = forward + (ours != 0), backward + (theirs != 0)
        for note in notes[:forward]:
            row, lanes = note >> WIDTH, note & 0xFFFF
            while lanes:
                lane, lanes = trailing_zeros(lanes), lanes & (lanes - 1)
                _file(work, k, block + lane, (row - first) * WIDTH + lane, row)
        for note in notes[_STRETCH + 1 : backward if mutual else 0]:
            row, lanes = note >> WIDTH, note & 0xFFFF
            while lanes:
                lane, lanes = trailing_zeros(lanes), lanes & (lanes - 1)
                _file(work, k, row, (row - first) * WIDTH + lane, block + lane)
        first = stop


@inline
def _count_votes(rows: Rows, work: Workspace, k: int, position: int) -> tuple[int, float]:
    votes, truth = work.votes, rows.labels[work.order[position]]
    for key in work.neighbours[position * k : position * k + k]:
        votes[np.uint64(peek(rows.labels, key & _LOW_HALF))] += key != _NOBODY
    winner = most = rival = 0
    own = votes[truth]
    for label in range(len(votes)):
        winner = label if votes[label] > most else winner
        most, rival = max(most, votes[label]), max(rival, votes[label] * (label != truth))
        votes[label] = 0
    return winner, (own - rival) / k


@inner
def _too_near_for_dot_products(work: Workspace, size: int) -> bool:
    """Whether many rows have neighbours so close that rounding may have reordered them."""
    near = same = 0
    for position in range(size):
        near += 0 < work.reach[position] < 2e-4 * work.norms[position]
        same += work.reach[position] == 0
    return near > size // 100 or same > size // 4


@inner
def _find_neighbours(rows: Rows, work: Workspace, dims: int, k: int, norms: np.ndarray, halt: np.ndarray) -> bool:
    """False when dot products prove too rough, which often shows a third of the way through."""
    size = len(rows.labels)
    for at in range(size * k):
        work.neighbours[at] = _NOBODY
    for position in range(size + WIDTH):
        work.reach[position] = 3e38 if position < size and rows.folds[work.order[position]] >= 0 else -1
    for block in range(0, size, WIDTH):
        if len(norms) and block == size // 3 & -WIDTH and _too_near_for_dot_products(work, block):
            return False
        if not fetch_add(halt, 0, 0):
            _meet_earlier_folds(work, block, size, dims, k, not rows.ordered, norms)
    return not (len(norms) and _too_near_for_dot_products(work, size))


@kernel
def predict_batch(rows: Rows, batch: Batch, work: Workspace, ks: np.ndarray) -> None:
    size = len(rows.labels)
    for _ in range(len(batch.masks)):
        candidate = fetch_add(batch.ticket, 0, 1)
        if candidate >= len(batch.masks):
            return
        columns = work.columns[: selected_columns(batch.masks[candidate], rows.offsets, work.columns)]
        k = int(ks[candidate])
        pack(rows.matrix, columns, work.order, work.packed)
        rough = len(columns) >= _ROUGH_FROM_DIMS
        if rough:
            square_norms(work.packed, size, len(columns), work.norms)
        if not (rough and _find_neighbours(rows, work, len(columns), k, work.norms, batch.halt)):
            _find_neighbours(rows, work, len(columns), k, work.norms[:0], batch.halt)
        if fetch_add(batch.halt, 0, 0):
            return
        for position in range(size):
            row = work.order[position]
            if rows.folds[row] >= 0:
                batch.predictions[candidate, row], batch.margins[candidate, row] = _count_votes(rows, work, k, position)
        batch.status[candidate] = SOUND
