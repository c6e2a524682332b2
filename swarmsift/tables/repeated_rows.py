"""Finds rows that are copies of one another. Split apart, a copy would be tested on itself."""

import numpy as np

from swarmsift.compiled import kernel

_BY_CHANCE = 0.05
_COMMON_CASE_ROWS = 10


@kernel
def _fingerprint(bits: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for column in columns:
        for row in range(len(out)):
            mixed = (out[row] ^ bits[column, row]) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
            out[row] = mixed ^ mixed >> np.uint64(32)


def _poisson_tail(at_least: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Chernoff's bound, which for one event is replaced by the mean itself."""
    bound = np.exp(np.minimum(at_least - mean + at_least * np.log(np.maximum(mean, 1e-300) / at_least), 0))
    return np.where(mean >= at_least, 1, np.where(at_least == 1, mean, bound))


def copy_groups(values: np.ndarray, columns: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each of `rows`, the position of the first row that it copies, or its own.

    Equal rows are no copies when independent columns would produce them as often, as a few yes/no columns
    do, or when they are the common case of their class.
    """
    prints = np.zeros(values.shape[1], np.uint64)
    _fingerprint(values.view(np.uint64), columns, prints)
    _, first, pattern, sizes = np.unique(prints[rows], return_index=True, return_inverse=True, return_counts=True)
    common = (sizes > _COMMON_CASE_ROWS) & (3 * sizes > np.bincount(labels)[labels[first]])
    unsure = np.flatnonzero((sizes > 1) & ~common)
    copied, expected = np.zeros(len(sizes), bool), np.full(len(unsure), float(len(rows)))
    for column in columns:
        if not len(unsure):
            break
        _, value, frequency = np.unique(values[column, rows], return_inverse=True, return_counts=True)
        expected *= frequency[value[first[unsure]]] / len(rows)
        unlikely = _poisson_tail(sizes[unsure] - 1, expected) < _BY_CHANCE
        copied[unsure[unlikely]] = True
        unsure, expected = unsure[~unlikely], expected[~unlikely]
    return np.where(copied[pattern], first[pattern], np.arange(len(rows)))
