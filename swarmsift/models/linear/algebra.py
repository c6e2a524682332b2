"""Dot products and Cholesky's method for compiled code, on matrices so small that calling LAPACK would cost more.

A symmetric matrix is stored by its lower triangle. It may consist of blocks along the diagonal: row `i` then holds
its entries from column `starts[i]` on, so that its diagonal is at `[i, i - starts[i]]`.
"""

import numpy as np

from swarmsift.compiled import inner, summing
from swarmsift.models.kernels.arrays import peek
from swarmsift.models.kernels.lanes import WIDTH, load, multiply_add, splat, total


@summing
def dot(left: np.ndarray, left_at: int, right: np.ndarray, right_at: int, length: int) -> float:
    """Of two stretches of contiguous arrays, from flat offsets on."""
    result = 0.0
    for step in range(length):
        result += peek(left, left_at + step) * peek(right, right_at + step)
    return result


@summing
def add_multiple(factor: float, source: np.ndarray, source_at: int, out: np.ndarray, out_at: int, length: int) -> None:
    """Add `factor` times a stretch of `source` to one of the vector `out`."""
    for step in range(length):
        out[np.uint64(out_at + step)] += factor * peek(source, source_at + step)


@summing
def add_dots(vector: np.ndarray, others: np.ndarray, length: int, out: np.ndarray) -> None:
    """Add to `out` the product of `vector` with each row of `others`. Both are float32, in whole lanes."""
    stride = others.shape[1]
    last = len(others) - 1
    for row in range(0, len(others), 4):  # four at a time share the loads of `vector`
        a = b = c = d = splat(0)
        for at in range(0, length, WIDTH):
            values = load(vector, at)
            a = multiply_add(values, load(others, row * stride + at), a)
            b = multiply_add(values, load(others, min(row + 1, last) * stride + at), b)
            c = multiply_add(values, load(others, min(row + 2, last) * stride + at), c)
            d = multiply_add(values, load(others, min(row + 3, last) * stride + at), d)
        out[row] += total(a)
        if row + 1 <= last:
            out[row + 1] += total(b)
        if row + 2 <= last:
            out[row + 2] += total(c)
        if row + 3 <= last:
            out[row + 3] += total(d)


@summing
def _eliminate_four(matrix: np.ndarray, start: int, row: int) -> None:
    """The entries left of `row`'s diagonal, for it and the next three rows. They share loads, and wait less."""
    stride = matrix.shape[1]
    first, second, third, fourth = matrix[row], matrix[row + 1], matrix[row + 2], matrix[row + 3]
    for at in range(row - start):
        earlier = (start + at) * stride
        a = b = c = d = 0.0
        for step in range(at):
            value = peek(matrix, earlier + step)
            a += value * peek(first, step)
            b += value * peek(second, step)
            c += value * peek(third, step)
            d += value * peek(fourth, step)
        reciprocal = peek(matrix, earlier + at)
        first[at] = (first[at] - a) * reciprocal
        second[at] = (second[at] - b) * reciprocal
        third[at] = (third[at] - c) * reciprocal
        fourth[at] = (fourth[at] - d) * reciprocal


@inner
def _finish_row(matrix: np.ndarray, start: int, row: int, n_done: int, resolution: float) -> None:
    stride = matrix.shape[1]
    own = row - start
    for at in range(n_done, own):
        earlier = (start + at) * stride
        matrix[row, at] = (matrix[row, at] - dot(matrix, row * stride, matrix, earlier, at)) * matrix[start + at, at]
    diagonal = matrix[row, own]
    pivot = diagonal - dot(matrix, row * stride, matrix, row * stride, own)
    if pivot <= resolution * diagonal:
        pivot = diagonal
    matrix[row, own] = 1 / np.sqrt(pivot) if pivot > 0 else 0


@inner
def factorise(matrix: np.ndarray, starts: np.ndarray, size: int, resolution: float) -> None:
    """Replace the first `size` rows by their Cholesky factor L, with the reciprocals of its diagonal.

    A pivot below `resolution` of its diagonal entry is rounding. That row repeats earlier ones, and is held back.
    """
    row = 0
    while row < size:
        start = starts[row]
        if row + 3 < size and starts[row + 3] == start:
            _eliminate_four(matrix, start, row)
            for each in range(row, row + 4):
                _finish_row(matrix, start, each, row - start, resolution)
            row += 4
        else:
            _finish_row(matrix, start, row, np.int64(0), resolution)
            row += 1


@inner
def solve_lower(factor: np.ndarray, starts: np.ndarray, size: int, vector: np.ndarray) -> None:
    """Divide `vector` by L, in place."""
    for row in range(size):
        own = row - starts[row]
        vector[row] = (vector[row] - dot(factor, row * factor.shape[1], vector, starts[row], own)) * factor[row, own]


@inner
def solve_upper(factor: np.ndarray, starts: np.ndarray, size: int, vector: np.ndarray) -> None:
    """Divide `vector` by the transpose of L, in place."""
    for row in range(size - 1, -1, -1):
        own = row - starts[row]
        vector[row] *= factor[row, own]
        add_multiple(-vector[row], factor, row * factor.shape[1], vector, starts[row], own)
