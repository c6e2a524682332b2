"""The whole kernel matrix of one candidate, for when its distances are costly or many class pairs share them."""

import numpy as np

from swarmsift.compiled import inner
from swarmsift.models.kernels.distances import measure_tile, padded, similarity, square_norms
from swarmsift.models.kernels.lanes import WIDTH, load, store, transpose

MOST_ROWS = 5200  # 108 MB for each thread
# With fewer columns, computing rows on demand is cheaper. Several class pairs would each compute theirs again.
_MIN_DIMS_FOR_ONE_PAIR = 24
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
            measure_tile(packed, left, top, dims, norms, out, top * stride + left, stride)
            for row in range(top, top + WIDTH):
                cell = row * stride + left
                store(out, cell, similarity(load(out, cell), gamma, shift))
            if left < top:
                transpose(out, top * stride + left, out, left * stride + top, stride)
