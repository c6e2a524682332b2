"""The whole kernel matrix of one candidate, for when its distances are dear and many duels share them."""

import numpy as np

from swarmsift.compiled import inner
from swarmsift.models.kernels.distances import padded, similarity, square_norms, to_next_four
from swarmsift.models.kernels.lanes import WIDTH, load, peek, store

MOST_ROWS = 5200
_LARGEST_ROUGH_EXPONENT = 10  # keeps the error of distances from dot products near float32's own


@inner
def worth_computing(size: int, dims: int, n_classes: int, room: int) -> bool:
    return padded(size) ** 2 + WIDTH <= room and dims >= (48 if n_classes == 2 else 12)


@inner
def compute(
    packed: np.ndarray, size: int, dims: int, gamma: float, shift: float, room: np.ndarray, out: np.ndarray
) -> None:
    """Each tile below the diagonal is computed, then mirrored."""
    stride = padded(size)
    store(out, stride * stride, 0)  # a copy of the last row reads this far
    longest = square_norms(packed, size, dims, room)
    norms = room if 0 < gamma * longest < _LARGEST_ROUGH_EXPONENT else room[:0]
    for top in range(0, stride, WIDTH):
        for left in range(0, top + 1, WIDTH):
            for row in range(top, top + WIDTH, 4):
                a, b, c, d = to_next_four(packed, left, row, dims, norms)
                store(out, row * stride + left, a)
                store(out, (row + 1) * stride + left, b)
                store(out, (row + 2) * stride + left, c)
                store(out, (row + 3) * stride + left, d)
            for row in range(top, top + WIDTH):
                store(out, row * stride + left, similarity(load(out, row * stride + left), gamma, shift))
            for column in range(left, left + WIDTH * (left < top)):
                for lane in range(WIDTH):
                    out[np.uint64(column * stride + top + lane)] = peek(out, (top + lane) * stride + column)
