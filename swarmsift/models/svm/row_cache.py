"""Kernel rows of one dual problem: computed on demand, kept in bounded memory, shared by all folds.

The memory is a ring of slots, each the size of one kernel row. When it is full, the oldest row makes way.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.distances import padded, similarity, to_four_rows, to_one_row
from swarmsift.models.kernels.lanes import WIDTH, load, peek, store

MIN_SLOTS = 8  # a step needs two rows at once; the rest is margin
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
def _reserve_absent_row(cache: RowCache, keep: int) -> int:
    """Give a slot to the first row that has none, and return that row."""
    row = cache.counters[_PREFETCH_CURSOR]
    while cache.start[row] >= 0:
        row += 1
    cache.counters[_PREFETCH_CURSOR] = row
    _take_slot(cache, row, keep)
    return row


@inner
def _copy_from_gram(cache: RowCache, row: int, keep: int) -> None:
    target = _take_slot(cache, row, keep)
    first_size = cache.first_size
    second_offset = cache.second_start - first_size  # from a row of the second range to its place in `gram`
    gram_row = row + (cache.first_start if row < first_size else second_offset)
    source = gram_row * cache.gram_stride
    for block in range(0, first_size, WIDTH):
        store(cache.values, target + block, load(cache.gram, source + cache.first_start + block))
    # The block in which the two ranges meet is finished one value at a time.
    next_block = padded(first_size)
    for at in range(first_size, next_block):
        cache.values[np.uint64(target + at)] = peek(cache.gram, source + second_offset + at)
    for block in range(next_block, cache.size, WIDTH):
        store(cache.values, target + block, load(cache.gram, source + second_offset + block))


@inner
def _compute(cache: RowCache, row: int, keep: int) -> None:
    """Compute a kernel row, and three more if they will likely be needed: four cost little more than two."""
    packed = cache.packed
    values = cache.values
    stride = padded(cache.size)
    start = _take_slot(cache, row, keep)
    taken = cache.counters[_SLOTS_TAKEN]
    all_rows_fit = cache.size * stride <= len(values)  # so nothing is evicted, and the four slots are adjacent
    if all_rows_fit and cache.size // _PREFETCH_AFTER < taken <= cache.size - 3:
        second = _reserve_absent_row(cache, keep)
        third = _reserve_absent_row(cache, keep)
        fourth = _reserve_absent_row(cache, keep)
        for block in range(0, stride, WIDTH):
            to_a, to_b, to_c, to_d = to_four_rows(packed, block, packed, (row, second, third, fourth), cache.dims)
            store(values, start + block, to_a)
            store(values, start + stride + block, to_b)
            store(values, start + 2 * stride + block, to_c)
            store(values, start + 3 * stride + block, to_d)
        end = start + 4 * stride
    else:
        for block in range(0, stride, WIDTH):
            store(values, start + block, to_one_row(packed, block, packed, row, cache.dims))
        end = start + stride
    for at in range(start, end, WIDTH):
        store(values, at, similarity(load(values, at), cache.gamma, cache.shift))


@inline
def fetch(cache: RowCache, row: int, keep: int) -> int:
    """Where the kernel row of `row` starts in `cache.values`. Row `keep` is not evicted to make room."""
    if cache.start[row] < 0:
        if len(cache.gram) > 0:
            _copy_from_gram(cache, row, keep)
        else:
            _compute(cache, row, keep)
    return cache.start[row]
