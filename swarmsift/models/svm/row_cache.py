"""Kernel rows of one dual problem: computed on demand, kept in bounded memory, shared by all folds.

The memory is a ring of slots, each the size of one kernel row. When it is full, the oldest row makes way.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.arrays import peek
from swarmsift.models.kernels.distances import padded, similarity, to_one_row, to_several_rows
from swarmsift.models.kernels.lanes import SUMS_AT_ONCE, WIDTH, first_lanes, load, store

MIN_SLOTS = 16  # pivoting needs four rows at once; the rest is margin
_ABSENT = -1
_PREFETCH_AFTER = 6  # once one row in this many was needed, most will be
# The entries of `RowCache.counters`.
_SLOTS_TAKEN = 0
_PREFETCH_CURSOR = 1  # every row before it is cached


class RowCache(NamedTuple):
    """Rows are computed from `packed` or, if `gram` is not empty, copied from there."""

    packed: np.ndarray  # the problem's rows
    size: int  # how many they are
    dims: int
    gamma: np.float32
    shift: np.float32  # see `similarity`
    values: np.ndarray  # flat (slots, padded size)
    start: np.ndarray  # (rows,) where each row's slot starts in `values`, or _ABSENT
    owner: np.ndarray  # (slots,) the row in each
    counters: np.ndarray  # in an array, since a tuple cannot change
    gram: np.ndarray  # the flat kernel matrix of a larger set, of which the problem's rows are two ranges
    gram_stride: int
    first_start: int  # of those ranges, in `gram`
    first_size: int
    second_start: int


@inner
def clear(cache: RowCache) -> None:
    for row in range(cache.size):
        cache.start[row] = _ABSENT
    cache.counters[_SLOTS_TAKEN] = 0
    cache.counters[_PREFETCH_CURSOR] = 0


@inner
def _take_slot(cache: RowCache, row: int, keep: int) -> int:
    """Give `row` the next slot that is not row `keep`'s, and return where it starts."""
    stride = padded(cache.size)
    slots = min(len(cache.values) // stride, cache.size)
    slot = cache.counters[_SLOTS_TAKEN] % slots
    if cache.counters[_SLOTS_TAKEN] >= slots:
        if cache.owner[slot] == keep:
            cache.counters[_SLOTS_TAKEN] += 1
            slot = (slot + 1) % slots
        cache.start[cache.owner[slot]] = _ABSENT
    cache.counters[_SLOTS_TAKEN] += 1
    cache.owner[slot] = row
    cache.start[row] = slot * stride
    return slot * stride


@inner
def _reserve_absent_row(cache: RowCache, keep: int) -> None:
    """Give a slot to the first row that has none."""
    row = cache.counters[_PREFETCH_CURSOR]
    while cache.start[row] >= 0:
        row += 1
    cache.counters[_PREFETCH_CURSOR] = row
    _take_slot(cache, row, keep)


@inner
def _copy_from_gram(cache: RowCache, row: int, keep: int) -> None:
    target = _take_slot(cache, row, keep)
    first_size = cache.first_size
    second_offset = cache.second_start - first_size  # from a row of the second range to its place in `gram`
    gram_row = row + (cache.first_start if row < first_size else second_offset)
    source = gram_row * cache.gram_stride
    meeting = first_size & -WIDTH  # the block in which the second range begins
    for block in range(0, meeting, WIDTH):
        store(cache.values, target + block, load(cache.gram, source + cache.first_start + block))
    if meeting < cache.size:
        of_first = load(cache.gram, source + cache.first_start + meeting)
        of_second = load(cache.gram, source + second_offset + meeting)
        store(cache.values, target + meeting, first_lanes(of_first, first_size - meeting, of_second))
    for block in range(meeting + WIDTH, cache.size, WIDTH):
        store(cache.values, target + block, load(cache.gram, source + second_offset + block))


@inner
def _compute(cache: RowCache, row: int, keep: int) -> None:
    """Compute a kernel row, and several more if they will likely be needed: together they cost far less."""
    packed = cache.packed
    values = cache.values
    stride = padded(cache.size)
    start = _take_slot(cache, row, keep)
    taken = cache.counters[_SLOTS_TAKEN]
    all_rows_fit = cache.size * stride <= len(values)  # so nothing is evicted, and the slots are adjacent
    if all_rows_fit and cache.size // _PREFETCH_AFTER < taken <= cache.size - (SUMS_AT_ONCE - 1):
        for _ in range(SUMS_AT_ONCE - 1):
            _reserve_absent_row(cache, keep)
        which = cache.owner[taken - 1 :]
        for block in range(0, stride, WIDTH):
            to_several_rows(packed, block, which, cache.dims, values, start + block, stride)
        end = start + SUMS_AT_ONCE * stride
    else:
        for block in range(0, stride, WIDTH):
            store(values, start + block, to_one_row(packed, block, packed, row, cache.dims))
        end = start + stride
    for at in range(start, end, WIDTH):
        store(values, at, similarity(load(values, at), cache.gamma, cache.shift))


@inline
def fetch(cache: RowCache, row: int, keep: int) -> int:
    """Where the kernel row of `row` starts in `cache.values`. Row `keep` is not evicted to make room."""
    if peek(cache.start, row) < 0:
        if len(cache.gram) > 0:
            _copy_from_gram(cache, row, keep)
        else:
            _compute(cache, row, keep)
    return peek(cache.start, row)


@inline
def fetch_together(cache: RowCache, rows: np.ndarray, starts: np.ndarray) -> None:
    """Fill `starts`, which is far shorter than MIN_SLOTS, for the first of `rows`. Spare places repeat the last row."""
    last = len(rows) - 1
    all_there = False
    while not all_there:  # in a full ring, a later row may evict an earlier one
        for at in range(len(starts)):
            fetch(cache, rows[min(at, last)], rows[0])
        all_there = True
        for at in range(len(starts)):
            starts[at] = cache.start[rows[min(at, last)]]
            all_there &= starts[at] >= 0
