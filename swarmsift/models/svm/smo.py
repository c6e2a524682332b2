"""Second-order sequential minimal optimisation (Fan, Chen and Lin 2005) on signed multipliers.

It maximises `target · alpha - epsilon * sum(|alpha|) - alpha · K · alpha / 2`, with each multiplier within its
row's bounds and their sum fixed. A held-out row stays in the problem with both bounds zero, so that its decision
value, `target - gradient + intercept`, comes for free.

For classes, epsilon is zero and so is one bound of each row. In regression a multiplier may take either sign, and
stands for both of libsvm's variables for its row. The objective bends at zero, so a step stops there as at a bound.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.distances import LINEAR, padded
from swarmsift.models.kernels.lanes import (
    WIDTH,
    Lanes,
    absolute,
    first_lanes,
    if_equal,
    if_less,
    lane_numbers,
    largest,
    load,
    maximum,
    multiply_add,
    single,
    splat,
    store,
)
from swarmsift.threads import Scratch

from .row_cache import RowCache, fetch

TOLERANCE = 1e-3  # the largest violation left at the optimum; libsvm's default
_BLOCKED = np.float32(-1e30)  # adding it to a gradient takes the row out of an argmax, with no branch
_MIN_CURVATURE = 1e-12  # stands in for zero between equal rows; libsvm's tau


class Dual(NamedTuple):
    """The dual problem and its current solution. Each array is (rows,), padded to whole blocks."""

    target: np.ndarray  # the linear term: +1 or -1 for a class, or the number to predict
    alpha: np.ndarray  # the multipliers
    lower: np.ndarray
    upper: np.ndarray
    gradient: np.ndarray  # target - K · alpha, in float32 like the two below
    rise_penalty: np.ndarray  # what epsilon adds to the gain of a rise, or _BLOCKED at the upper bound
    fall_penalty: np.ndarray  # the same for a fall and the lower bound
    epsilon: np.ndarray  # float32 (1,): in an array, since a tuple cannot change


def empty_dual(size: int, scratch: Scratch) -> Dual:
    return Dual(
        target=np.zeros(size),
        alpha=np.zeros(size),
        lower=np.zeros(size),
        upper=np.zeros(size),
        gradient=scratch("dual gradient", size),
        rise_penalty=scratch("rise penalty", size),
        fall_penalty=scratch("fall penalty", size),
        epsilon=np.zeros(1, np.float32),
    )


@inner
def start_from_zero(dual: Dual, size: int) -> None:
    """Begin a problem whose targets are set. The padding after its `size` rows can never be chosen."""
    for row in range(size):
        dual.alpha[row] = 0
        dual.gradient[row] = dual.target[row]
    for row in range(size, padded(size)):
        dual.gradient[row] = 0
        dual.rise_penalty[row] = _BLOCKED
        dual.fall_penalty[row] = _BLOCKED


@inline
def clip(dual: Dual, row: int, value: float) -> float:
    """The nearest value within the row's bounds."""
    return min(max(value, dual.lower[row]), dual.upper[row])


@inline
def side_bounds(dual: Dual, row: int, positive: bool) -> tuple[float, float]:
    """The part of the row's range that lies on one side of zero."""
    lower = dual.lower[row]  # read both, so that the choice needs no branch
    upper = dual.upper[row]
    return 0.0 if positive else lower, upper if positive else 0.0


@inline
def set_alpha(dual: Dual, row: int, value: float) -> None:
    """Set one multiplier, and leave the gradients to the caller."""
    dual.alpha[row] = value
    epsilon = dual.epsilon[0]  # gained by a move towards zero, and lost by one away from it
    for_rise = epsilon if value < 0 else -epsilon
    for_fall = epsilon if value > 0 else -epsilon
    dual.rise_penalty[row] = for_rise if value < dual.upper[row] else _BLOCKED
    dual.fall_penalty[row] = for_fall if value > dual.lower[row] else _BLOCKED


@inline
def move(cache: RowCache, dual: Dual, row: int, value: float) -> None:
    """Set one multiplier and bring every gradient up to date."""
    decrease = np.float32(dual.alpha[row] - value)
    set_alpha(dual, row, value)
    if decrease != 0:
        start = fetch(cache, row, row)
        for block in range(0, cache.size, WIDTH):
            kernel_values = load(cache.values, start + block)
            store(dual.gradient, block, multiply_add(kernel_values, decrease, load(dual.gradient, block)))


@inner
def extreme_gradients(dual: Dual, size: int) -> tuple[float, float]:
    """The largest gradient of a row that may rise, and the smallest of one that may fall."""
    highest = negated_lowest = splat(_BLOCKED)
    for block in range(0, size, WIDTH):
        gradient = load(dual.gradient, block)
        highest = maximum(gradient + load(dual.rise_penalty, block), highest)
        negated_lowest = maximum(load(dual.fall_penalty, block) - gradient, negated_lowest)
    return largest(highest), -largest(negated_lowest)


@inner
def closest_call(dual: Dual, size: int) -> float:
    """The smallest size of a held-out row's decision value, at the intercept that the gradients now suggest."""
    high, low = extreme_gradients(dual, size)
    intercept = (high + low) / 2
    negated_closest = splat(_BLOCKED)
    for block in range(0, size, WIDTH):
        decision = single(load(dual.target, block)) - load(dual.gradient, block) + intercept
        negated_size = first_lanes(absolute(decision) * -1, size - block, _BLOCKED)
        may_move = maximum(load(dual.rise_penalty, block), load(dual.fall_penalty, block))
        negated_closest = maximum(if_equal(may_move, _BLOCKED, negated_size, _BLOCKED), negated_closest)
    return -largest(negated_closest)


@inline
def _argmax(best: Lanes, best_blocks: Lanes) -> tuple[float, int]:
    """The largest value and its row, given each lane's largest value and the block in which it lay."""
    value = largest(best)
    row = largest(if_equal(best, value, best_blocks + lane_numbers(), 0))
    return value, int(row)


@inline
def _update_and_choose_first(
    cache: RowCache, dual: Dual, has_stepped: bool, start_i: int, start_j: int, step: float
) -> tuple[float, int]:
    """In one pass, apply the last step to the gradients and find the largest of a row that may rise, and that row."""
    best = splat(_BLOCKED)
    best_blocks = this_block = splat(0)
    for block in range(0, cache.size, WIDTH):
        gradient = load(dual.gradient, block)
        if has_stepped:
            difference = load(cache.values, start_j + block) - load(cache.values, start_i + block)
            gradient = multiply_add(difference, step, gradient)
            store(dual.gradient, block, gradient)
        eligible = gradient + load(dual.rise_penalty, block)
        best_blocks = maximum(if_less(eligible, best, 0, this_block), best_blocks)
        best = maximum(eligible, best)
        this_block = this_block + WIDTH
    return _argmax(best, best_blocks)


@inline
def _choose_second(cache: RowCache, dual: Dual, gradient_i: float, start_i: int, diagonal: float) -> tuple[float, int]:
    """The largest violation against row i, and the row whose fall with i's rise gains the most."""
    best = best_blocks = this_block = worst_violation = splat(0)
    for block in range(0, cache.size, WIDTH):
        # Rounded as `gradient_i` was, so that row i never seems to violate against itself.
        gradient = load(dual.gradient, block) - load(dual.fall_penalty, block)
        violation = maximum(gradient_i - gradient, 0)
        half_curvature = maximum(diagonal - load(cache.values, start_i + block), _MIN_CURVATURE)
        gain = violation * violation / half_curvature
        best_blocks = maximum(if_less(gain, best, 0, this_block), best_blocks)
        best = maximum(gain, best)
        worst_violation = maximum(violation, worst_violation)
        this_block = this_block + WIDTH
    _, row = _argmax(best, best_blocks)
    return largest(worst_violation), row


@inline
def _step_pair(dual: Dual, i: int, j: int, unbounded_step: float) -> float:
    """Raise multiplier i and lower multiplier j by as much of that step as their bounds allow, and return it."""
    _, ceiling = side_bounds(dual, i, dual.alpha[i] >= 0)
    floor, _ = side_bounds(dual, j, dual.alpha[j] > 0)
    room_i = ceiling - dual.alpha[i]
    room_j = dual.alpha[j] - floor
    step = min(unbounded_step, room_i, room_j)
    # Land exactly on a bound, which adding the step might miss by rounding.
    set_alpha(dual, i, ceiling if step == room_i else dual.alpha[i] + step)
    set_alpha(dual, j, floor if step == room_j else dual.alpha[j] - step)
    return step


@inner
def take_steps(cache: RowCache, dual: Dual, limit: int, tolerance: float) -> tuple[int, bool]:
    """Take at most `limit` SMO steps. Returns how many, and whether no violation of `tolerance` is left."""
    diagonal = np.float32(0 if cache.gamma == LINEAR else 1 - cache.shift)  # the kernel of any row with itself
    step = np.float32(0)
    start_i = start_j = 0  # where the kernel rows of i and j are in the cache
    for steps in range(limit + 1):
        gradient_i, i = _update_and_choose_first(cache, dual, steps > 0, start_i, start_j, step)
        if gradient_i < _BLOCKED / 2:  # no multiplier may rise
            return steps, True
        if steps == limit:
            break

        start_i = fetch(cache, i, i)
        violation, j = _choose_second(cache, dual, gradient_i, start_i, diagonal)
        if violation < tolerance:
            return steps, True

        start_j = fetch(cache, j, i)
        curvature = 2 * max(diagonal - cache.values[start_i + j], _MIN_CURVATURE)
        slope = gradient_i - (dual.gradient[j] - dual.fall_penalty[j])
        step = np.float32(_step_pair(dual, i, j, slope / curvature))
    return limit, False
