"""The whole kernel matrix of one candidate, for when its distances are costly or many class pairs share them."""

import numpy as np

from swarmsift.compiled import inner
from swarmsift.models.kernels.distances import padded, similarity, square_norms, to_next_four
from swarmsift.models.kernels.lanes import WIDTH, load, peek, store

MOST_ROWS = 5200  # 108 MB for each thread
# With fewer columns, computing rows on demand is cheaper. Several class pairs would each compute theirs again.
_MIN_DIMS_FOR_ONE_PAIR = 48
_MIN_DIMS_FOR_SEVERAL_PAIRS = 12
_MAX_EXPONENT_FOR_DOT_PRODUCTS = 10  # gamma times a squared norm; keeps their error near float32's own


@inner
def worth_computing(size: int, dims: int, n_classes: int, cells: int) -> bool:
    """Whether the matrix of `size` rows fits in that many cells, and saves time."""
    fits = padded(size) ** 2 + WIDTH <= cells
    return fits and dims >= (_MIN_DIMS_FOR_ONE_PAIR if n_classes <= 2 else _MIN_DIMS_FOR_SEVERAL_PAIRS)


@inner
def compute(
    packed: np.ndarray, size: int, dims: int, gamma: float, shift: float, scratch: np.ndarray, out: np.ndarray
) -> None:
    """Write the matrix to `out`, as flat (padded size, padded size). `scratch` needs room for one of its rows.

    Each tile of 16 by 16 up to the diagonal is computed, then mirrored.
    """
    stride = padded(size)
    store(out, stride * stride, 0)  # a copy of the last row reads this far
    largest_norm = square_norms(packed, size, dims, scratch)
    uses_dot_products = 0 < gamma * largest_norm < _MAX_EXPONENT_FOR_DOT_PRODUCTS
    norms = scratch if uses_dot_products else scratch[:0]
    for top in range(0, stride, WIDTH):
        for left in range(0, top + 1, WIDTH):
            for row in range(top, top + WIDTH, 4):
                to_a, to_b, to_c, to_d = to_next_four(packed, left, row, dims, norms)
                store(out, row * stride + left, to_a)
                store(out, (row + 1) * stride + left, to_b)
                store(out, (row + 2) * stride + left, to_c)
                store(out, (row + 3) * stride + left, to_d)
            for row in range(top, top + WIDTH):
                cell = row * stride + left
                store(out, cell, similarity(load(out, cell), gamma, shift))
            if left < top:
                for column in range(left, left + WIDTH):
                    for lane in range(WIDTH):
                        out[np.uint64(column * stride + top + lane)] = peek(out, (top + lane) * stride + column)
