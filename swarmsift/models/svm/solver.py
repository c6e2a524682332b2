"""Solves one two-class SVM: a start from the previous fold, SMO, and pivoting where SMO crawls."""

import numpy as np

from swarmsift.compiled import inner
from swarmsift.models.kernels.lanes import fetch_add

from .pivoting import MAX_BASIS, Basis, pivot, refresh
from .row_cache import RowCache
from .smo import Dual, descend, extremes, move, set_alpha

_MIN_STEP_CAP = 2_000_000
_STEPS_PER_ROUND = 100  # what a round of pivoting counts for against the cap
_STEP_OVERHEAD = 200  # an SMO step's fixed cost, in rows


@inner
def set_bounds(cache: RowCache, dual: Dual, signed_bounds: np.ndarray) -> None:
    """Move to another fold's bounds (0 for a held-out row), keeping what it can of the last solution."""
    surplus = 0.0
    for row in range(cache.size):
        dual.lower[row], dual.upper[row] = min(signed_bounds[row], 0.0), max(signed_bounds[row], 0.0)
        value = min(max(dual.alpha[row], dual.lower[row]), dual.upper[row])
        move(cache, dual, row, value)
        surplus += value
    for row in range(cache.size):
        if abs(surplus) < 1e-13:
            break
        value = min(max(dual.alpha[row] - surplus, dual.lower[row]), dual.upper[row])
        if abs(value) < abs(dual.alpha[row]):
            surplus += value - dual.alpha[row]
            move(cache, dual, row, value)


@inner
def _free_rows(dual: Dual, size: int) -> tuple[int, int]:
    count = last = 0
    for row in range(size):
        free = dual.may_rise[row] + dual.may_fall[row] == 0
        count, last = count + free, max(last, row * free)
    return count, last


@inner
def solve(cache: RowCache, dual: Dual, basis: Basis, positives: int, hard: bool, halt: np.ndarray) -> tuple[bool, bool]:
    """Returns whether it converged, and whether it had to pivot: then the next fold is `hard` too."""
    size, steps, spent, pivoted = cache.size, 0, 0.0, False
    while steps < max(_MIN_STEP_CAP, 100 * size) and not fetch_add(halt, 0, 0):
        taken, converged = descend(cache, dual, min(32 + size // 8, 512))
        if converged:
            return True, pivoted
        steps, spent = steps + taken, spent + taken * (size + _STEP_OVERHEAD)
        free, first = _free_rows(dual, size)
        # Counting work, not seconds, keeps the result the same from run to run. A large basis leaves the cache.
        basis_cost = (free + 8) * (free * free + free * size / 8 + 1000) * (0.25 + (free / 150) ** 2)
        if 0 < free < MAX_BASIS and (hard or spent > basis_cost):
            refresh(cache, dual, basis, positives)
            steps += _STEPS_PER_ROUND * pivot(cache, dual, basis, first, halt)
            spent, hard, pivoted = 0.0, False, True
    return False, pivoted


@inner
def intercept(dual: Dual, size: int) -> tuple[float, float]:
    """The intercept as libsvm sets it, and the width of the range in which it is free to lie."""
    total, count = 0.0, 0
    for row in range(size):
        room = min(dual.upper[row] - dual.alpha[row], dual.alpha[row] - dual.lower[row])
        free = room > 1e-10 * (dual.upper[row] - dual.lower[row])
        total, count = total + dual.gradient[row] * free, count + free
    if count:
        return total / count, 0.0
    for row in range(size):
        nearer_upper = dual.upper[row] - dual.alpha[row] < dual.alpha[row] - dual.lower[row]
        set_alpha(dual, row, dual.upper[row] if nearer_upper else dual.lower[row])
    top, bottom = extremes(dual, size)
    return (np.float64(top) + bottom) / 2, np.float64(bottom) - top
