"""Random numbers for compiled code, from Knuth's 64-bit linear congruential generator (MMIX)."""

import numpy as np

from swarmsift.compiled import inline

_MULTIPLIER = 6364136223846793005
_INCREMENT = 1442695040888963407


@inline
def random_below(state: np.ndarray, limit: int) -> np.int64:
    """`state` holds one uint64."""
    state[0] = state[0] * np.uint64(_MULTIPLIER) + np.uint64(_INCREMENT)
    high_half = state[0] >> np.uint64(32)  # the generator's low bits have short periods
    return np.int64((high_half * np.uint64(limit)) >> np.uint64(32))


@inline
def draw_to_front(state: np.ndarray, items: np.ndarray, count: int) -> None:
    """Shuffle just enough that the first `count` items are a random sample."""
    for at in range(count):
        other = at + random_below(state, len(items) - at)
        items[at], items[other] = items[other], items[at]
