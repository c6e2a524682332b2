"""Second-order sequential minimal optimisation (Fan, Chen and Lin 2005) on signed multipliers.

Each row has a multiplier in [lower, upper] and the gradient `sign - kernel row · multipliers`. A held-out
row stays in the problem with both bounds zero, so its decision value falls out of its gradient.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.distances import LINEAR, padded
from swarmsift.models.kernels.lanes import (
    WIDTH,
    Lanes,
    if_equal,
    if_less,
    lane_numbers,
    largest,
    load,
    maximum,
    multiply_add,
    splat,
    store,
)

from .row_cache import RowCache, fetch

TOLERANCE = 1e-3  # libsvm's
BARRED = np.float32(-1e30)
_FLATTEST = 1e-12


class Dual(NamedTuple):
    alpha: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    gradient: np.ndarray
    may_rise: np.ndarray  # 0, or BARRED at the bound: adding it takes the row out of an argmax
    may_fall: np.ndarray


@inline
def set_alpha(dual: Dual, row: int, value: float) -> None:
    dual.alpha[row] = value
    dual.may_rise[row] = 0 if value < dual.upper[row] else BARRED
    dual.may_fall[row] = 0 if value > dual.lower[row] else BARRED


@inner
def bar_padding(dual: Dual, size: int) -> None:
    for row in range(size, padded(size)):
        dual.gradient[row] = 0
        dual.may_rise[row] = dual.may_fall[row] = BARRED


@inline
def move(cache: RowCache, dual: Dual, row: int, value: float) -> None:
    """Set one multiplier and bring every gradient up to date."""
    change = np.float32(dual.alpha[row] - value)
    set_alpha(dual, row, value)
    if change != 0:
        start, values, gradient = fetch(cache, row, row), cache.values, dual.gradient
        for block in range(0, cache.size, WIDTH):
            store(gradient, block, multiply_add(load(values, start + block), change, load(gradient, block)))


@inner
def extremes(dual: Dual, size: int) -> tuple[float, float]:
    """The largest gradient that may rise and the smallest that may fall. At the optimum they meet."""
    top = bottom = splat(BARRED)
    for block in range(0, size, WIDTH):
        gradient = load(dual.gradient, block)
        top = maximum(gradient + load(dual.may_rise, block), top)
        bottom = maximum(load(dual.may_fall, block) - gradient, bottom)
    return largest(top), -largest(bottom)


@inline
def _argmax(best: Lanes, blocks: Lanes) -> tuple[float, int]:
    value = largest(best)
    return value, int(largest(if_equal(best, value, blocks + lane_numbers(), 0)))


@inner
def descend(cache: RowCache, dual: Dual, limit: int) -> tuple[int, bool]:
    """Take at most `limit` steps. Returns how many, and whether that reached the optimum."""
    alpha, gradient, values, size = dual.alpha, dual.gradient, cache.values, cache.size
    diagonal = np.float32(0 if cache.gamma == LINEAR else 1 - cache.shift)
    amount, row_i, row_j = np.float32(0), 0, 0
    for steps in range(limit + 1):
        # One pass applies the last step and finds the steepest row for the next.
        best, where, here = splat(BARRED), splat(0), splat(0)
        for block in range(0, size, WIDTH):
            slope = load(gradient, block)
            if steps:
                slope = multiply_add(load(values, row_j + block) - load(values, row_i + block), amount, slope)
                store(gradient, block, slope)
            slope = slope + load(dual.may_rise, block)
            where = maximum(if_less(slope, best, 0, here), where)
            best, here = maximum(slope, best), here + WIDTH
        top, i = _argmax(best, where)
        if top < BARRED / 2:
            return steps, True
        if steps == limit:
            break

        row_i = fetch(cache, i, i)
        best, where, here, widest = splat(0), splat(0), splat(0), splat(0)
        for block in range(0, size, WIDTH):
            gap = maximum(top - load(gradient, block) + load(dual.may_fall, block), 0)
            gain = gap * gap / maximum(diagonal - load(values, row_i + block), _FLATTEST)
            where = maximum(if_less(gain, best, 0, here), where)
            best, widest, here = maximum(gain, best), maximum(gap, widest), here + WIDTH
        if largest(widest) < TOLERANCE:
            return steps, True
        j = _argmax(best, where)[1]

        row_j = fetch(cache, j, i)
        room_i, room_j = dual.upper[i] - alpha[i], alpha[j] - dual.lower[j]
        step = min((top - gradient[j]) / (2 * max(diagonal - values[row_i + j], _FLATTEST)), room_i, room_j)
        set_alpha(dual, i, dual.upper[i] if step == room_i else alpha[i] + step)
        set_alpha(dual, j, dual.lower[j] if step == room_j else alpha[j] - step)
        amount = np.float32(step)
    return limit, False
