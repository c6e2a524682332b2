"""Kernel rows of one two-class problem: computed on demand, kept in bounded memory, shared by all folds."""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.distances import padded, similarity, to_four_rows, to_one_row
from swarmsift.models.kernels.lanes import WIDTH, load, peek, store

MIN_SLOTS = 8
_FILLED, _CURSOR = 0, 1


class RowCache(NamedTuple):
    packed: np.ndarray
    size: int
    dims: int
    gamma: np.float32
    shift: np.float32
    values: np.ndarray
    start: np.ndarray  # where each row is in `values`, or -1
    owner: np.ndarray  # the row in each slot
    counters: np.ndarray
    gram: np.ndarray  # of all classes; empty when rows are computed from `packed`
    gram_stride: int
    spans: tuple[int, int, int]  # in `gram`: where the first class starts, its size, where the second starts


@inner
def clear(cache: RowCache) -> None:
    for row in range(cache.size):
        cache.start[row] = -1
    cache.counters[_FILLED] = cache.counters[_CURSOR] = 0


@inner
def _take_slot(cache: RowCache, row: int, keep: int) -> int:
    stride = padded(cache.size)
    slots = min(len(cache.values) // stride, cache.size)
    slot = cache.counters[_FILLED] % slots
    if cache.counters[_FILLED] >= slots:
        if cache.owner[slot] == keep:
            cache.counters[_FILLED] += 1
            slot = (slot + 1) % slots
        cache.start[cache.owner[slot]] = -1
    cache.counters[_FILLED] += 1
    cache.owner[slot], cache.start[row] = row, slot * stride
    return slot * stride


@inner
def _take_companion(cache: RowCache, keep: int) -> int:
    row = cache.counters[_CURSOR]
    while cache.start[row] >= 0:
        row += 1
    cache.counters[_CURSOR] = row
    _take_slot(cache, row, keep)
    return row


@inner
def _copy_from_gram(cache: RowCache, row: int, keep: int) -> None:
    (first, split, second), target = cache.spans, _take_slot(cache, row, keep)
    source = (first + row if row < split else second + row - split) * cache.gram_stride
    for block in range(0, split, WIDTH):
        store(cache.values, target + block, load(cache.gram, source + first + block))
    seam = padded(split)
    for at in range(split, seam):
        cache.values[np.uint64(target + at)] = peek(cache.gram, source + second + at - split)
    for block in range(seam, cache.size, WIDTH):
        store(cache.values, target + block, load(cache.gram, source + second + block - split))


@inner
def _compute(cache: RowCache, row: int, keep: int) -> None:
    packed, values, dims, gamma, shift = cache.packed, cache.values, cache.dims, cache.gamma, cache.shift
    stride = padded(cache.size)
    a = _take_slot(cache, row, keep)
    filled = cache.counters[_FILLED]
    # Once many rows were needed most will be, and four at a time cost little more than two.
    if cache.size // 6 < filled <= cache.size - 3 and cache.size * stride <= len(values):
        rows = (row, _take_companion(cache, keep), _take_companion(cache, keep), _take_companion(cache, keep))
        b, c, d = cache.start[rows[1]], cache.start[rows[2]], cache.start[rows[3]]
        for block in range(0, stride, WIDTH):
            to_a, to_b, to_c, to_d = to_four_rows(packed, block, packed, rows, dims)
            store(values, a + block, to_a)
            store(values, b + block, to_b)
            store(values, c + block, to_c)
            store(values, d + block, to_d)
        end = a + 4 * stride
    else:
        for block in range(0, stride, WIDTH):
            store(values, a + block, to_one_row(packed, block, packed, row, dims))
        end = a + stride
    for at in range(a, end, WIDTH):
        store(values, at, similarity(load(values, at), gamma, shift))


@inline
def fetch(cache: RowCache, row: int, keep: int) -> int:
    """Where `row` starts in `cache.values`. Row `keep` is not evicted to make room."""
    if cache.start[row] < 0:
        if len(cache.gram):
            _copy_from_gram(cache, row, keep)
        else:
            _compute(cache, row, keep)
    return cache.start[row]
