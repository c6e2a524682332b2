"""Finds rows that are copies of one another. Split apart, a copy would be tested on itself."""

import numpy as np

from swarmsift.compiled import kernel

_SIGNIFICANCE = 0.05  # equal rows are copies when chance would produce as many less often than this
# More equal rows than this, if they are also over a third of their class, are its common case.
_COMMON_CASE_ROWS = 10
# Odd numbers with well-mixed bits, for a multiply and xor-shift hash. The first is 2^64 over the golden ratio.
_FIRST_MULTIPLIER = 0x9E3779B97F4A7C15
_SECOND_MULTIPLIER = 0xD6E8FEB86659FD93


@kernel
def _hash_rows(bits: np.ndarray, columns: np.ndarray, hashes: np.ndarray) -> None:
    """Mix these columns of `bits` (columns, rows) into `hashes` (rows,). Both are uint64."""
    half = np.uint64(32)
    for column in columns:
        for row in range(len(hashes)):
            mixed = (hashes[row] ^ bits[column, row]) * np.uint64(_FIRST_MULTIPLIER)
            mixed = (mixed ^ (mixed >> half)) * np.uint64(_SECOND_MULTIPLIER)
            hashes[row] = mixed ^ (mixed >> half)


def _poisson_tail(at_least: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """An upper bound on the chance of `at_least` events: Chernoff's, or for one event the mean, which is tighter."""
    positive_mean = np.maximum(mean, 1e-300)  # a product of many frequencies may underflow
    exponent = at_least - mean + at_least * np.log(positive_mean / at_least)
    bound = np.where(at_least == 1, mean, np.exp(np.minimum(exponent, 0)))
    return np.where(mean >= at_least, 1, bound)


def first_equal_rows(values: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of `rows`, the position among them of the first row that is equal to it in these columns."""
    hashes = np.zeros(values.shape[1], np.uint64)
    _hash_rows(values.view(np.uint64), columns, hashes)
    _, first_row, pattern = np.unique(hashes[rows], return_index=True, return_inverse=True)
    return first_row[pattern]


def copy_groups(values: np.ndarray, columns: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each of `rows`, the position among them of the first row that it copies, or its own.

    `values` is float64 (columns, rows), and `labels` has the class of each of `rows`. Equal rows are no copies
    when independent columns would produce them as often, as a few yes/no columns do, or when they are the
    common case of their class.
    """
    # A pattern is a set of equal rows.
    first_row, pattern, sizes = np.unique(
        first_equal_rows(values, columns, rows), return_inverse=True, return_counts=True
    )
    class_sizes = np.bincount(labels)[labels[first_row]]
    is_common_case = (sizes > _COMMON_CASE_ROWS) & (3 * sizes > class_sizes)

    is_copied = np.zeros(len(sizes), bool)
    undecided = np.flatnonzero((sizes > 1) & ~is_common_case)
    expected = np.full(len(undecided), float(len(rows)))  # rows that would match by chance, in the columns so far
    for column in columns:
        if len(undecided) == 0:
            break
        _, value_of_row, value_counts = np.unique(values[column, rows], return_inverse=True, return_counts=True)
        expected *= value_counts[value_of_row[first_row[undecided]]] / len(rows)
        unlikely = _poisson_tail(sizes[undecided] - 1, expected) < _SIGNIFICANCE
        is_copied[undecided[unlikely]] = True
        undecided = undecided[~unlikely]
        expected = expected[~unlikely]
    return np.where(is_copied[pattern], first_row[pattern], np.arange(len(rows)))
