"""Solves one dual problem: a warm start from the previous fold, SMO, and pivoting where SMO crawls."""

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.lanes import (
    WIDTH,
    absolute,
    double,
    first_lanes,
    if_equal,
    if_less,
    load,
    minimum,
    single,
    splat,
    total,
)
from swarmsift.models.kernels.signals import is_halted

from .pivoting import MAX_BASIS, Basis, pivot, recompute_gradients
from .row_cache import RowCache
from .smo import TOLERANCE, Dual, clip, closest_call, extreme_gradients, move, set_alpha, side_bounds, take_steps

# A fit gives up after the larger of these. libsvm's limit has the same form.
_MIN_STEP_LIMIT = 2_000_000
_STEP_LIMIT_PER_ROW = 100
_STEPS_PER_PIVOT_ROUND = 100  # what a round of pivoting counts for against that limit
_STEP_OVERHEAD = 200  # an SMO step's fixed cost, in rows
_NEGLIGIBLE_SUM = 1e-13  # multipliers that sum to less are off by float64 rounding only
_AT_BOUND = 1e-10  # a multiplier within this share of its range from a bound counts as on it
# Where only the signs of the held-out decision values count, a fit may end short of the optimum.
_LOOSEST_TOLERANCE = 0.05
_CLEARANCE = 4  # times the largest violation, which every such value must keep from zero


@inner
def warm_start(cache: RowCache, dual: Dual) -> None:
    """Make the last solution feasible again after `dual.lower` and `dual.upper` have changed."""
    surplus = 0.0
    for row in range(cache.size):
        value = clip(dual, row, dual.alpha[row])
        move(cache, dual, row, value)
        surplus += value
    # The multipliers must sum to zero: shrink those of the surplus's sign until they do.
    for row in range(cache.size):
        if abs(surplus) < _NEGLIGIBLE_SUM:
            break
        floor, ceiling = side_bounds(dual, row, dual.alpha[row] > 0)
        value = min(max(dual.alpha[row] - surplus, floor), ceiling)
        if abs(value) < abs(dual.alpha[row]):
            surplus += value - dual.alpha[row]
            move(cache, dual, row, value)


@inner
def _free_rows(dual: Dual, size: int) -> tuple[int, int]:
    """How many multipliers are neither zero nor at a bound, and the row of the last one."""
    count = last = 0
    for row in range(size):
        is_free = dual.rise_penalty[row] + dual.fall_penalty[row] == 0
        count += is_free
        last = max(last, row if is_free else 0)
    return count, last


@inline
def _pivoting_cost(free: int, size: int) -> float:
    """A rough estimate of the work of pivoting, in rows visited by SMO. It decides only when to switch."""
    pivots = free + 8  # each free row enters the basis, and a few more pass through
    per_pivot = free * free + free * size / 8 + 1000  # the inverse, a share of the gradients, and overhead
    slowdown = 0.25 + (free / 150) ** 2  # the inverse of over 150 rows outgrows the processor's cache
    return pivots * per_pivot * slowdown


@inner
def solve(
    cache: RowCache, dual: Dual, basis: Basis, pivot_early: bool, signs_only: bool, halt: np.ndarray
) -> tuple[bool, bool]:
    """Optimise from a feasible start. Returns whether it converged, and whether it pivoted.

    It pivots once SMO has cost as much as pivoting would, or at the first chance if `pivot_early`. It counts
    work, not seconds, so that the result is the same from run to run. With `signs_only`, it stops once no held-out
    decision is likely to change sign.
    """
    size = cache.size
    step_limit = max(_MIN_STEP_LIMIT, _STEP_LIMIT_PER_ROW * size)
    steps_between_checks = min(64 + size // 8, 512)  # enough to hide a check's cost, few enough to halt promptly
    steps = 0
    smo_cost = 0.0
    pivoted = False
    tolerance = _LOOSEST_TOLERANCE if signs_only else TOLERANCE
    while steps < step_limit and not is_halted(halt):
        taken, converged = take_steps(cache, dual, steps_between_checks, tolerance)
        if converged:
            if tolerance == TOLERANCE:
                return True, pivoted
            needed = closest_call(dual, size) / _CLEARANCE
            if tolerance <= needed:
                return True, pivoted
            tolerance = max(0.8 * needed, TOLERANCE)  # a little less, since the steps move the decision values
        steps += taken
        smo_cost += taken * (size + _STEP_OVERHEAD)
        free, free_row = _free_rows(dual, size)
        if 0 < free < MAX_BASIS and (pivot_early or smo_cost > _pivoting_cost(free, size)):
            recompute_gradients(cache, dual, basis)
            steps += _STEPS_PER_PIVOT_ROUND * pivot(cache, dual, basis, free_row, halt)
            smo_cost = 0.0
            pivot_early = False
            pivoted = True
    return False, pivoted


@inner
def find_intercept(dual: Dual, size: int) -> tuple[float, float]:
    """The intercept as libsvm sets it, and the width of the interval in which any other would be optimal too.

    It is the mean gradient of the free rows, net of epsilon. Without any, it is the middle of that interval.
    """
    sums = double(0)
    counts = splat(0)
    for block in range(0, size, WIDTH):
        alpha = load(dual.alpha, block)
        lower = load(dual.lower, block)
        upper = load(dual.upper, block)
        to_bound = minimum(minimum(upper - alpha, alpha - lower), absolute(alpha))
        is_free = first_lanes(single(if_less((upper - lower) * _AT_BOUND, to_bound, 1, 0)), size - block, 0)
        net_gradient = load(dual.gradient, block) + load(dual.rise_penalty, block)
        sums = sums + if_equal(is_free, 1, net_gradient, 0)
        counts = counts + is_free
    if total(counts) > 0:
        return total(sums) / total(counts), 0.0
    for row in range(size):
        floor, ceiling = side_bounds(dual, row, dual.alpha[row] > 0)
        nearer_ceiling = ceiling - dual.alpha[row] < dual.alpha[row] - floor
        set_alpha(dual, row, ceiling if nearer_ceiling else floor)
    low, high = extreme_gradients(dual, size)
    return (np.float64(low) + high) / 2, np.float64(high) - low
