"""An active-set method for the problems on which SMO crawls: a large C with overlapping classes.

SMO moves two multipliers at a time, and may need millions of steps to carry them to a distant bound. Here a
basis of free rows is held at one gradient, the intercept, through the inverse of their bordered kernel
matrix. A violating row then moves as far as it can in one step, and the whole basis moves with it.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.lanes import fetch_add, peek

from .row_cache import RowCache, fetch
from .smo import TOLERANCE, Dual, set_alpha

MAX_BASIS = 1024
_ENTRANTS = 8  # rows tried between two updates of all gradients


class Basis(NamedTuple):
    """Place 0 of the vectors and of the inverse belongs to the intercept."""

    rows: np.ndarray
    inverse: np.ndarray
    direction: np.ndarray
    column: np.ndarray
    gradient: np.ndarray  # float64, as of the multipliers in `applied`
    applied: np.ndarray
    moved: np.ndarray
    entrants: np.ndarray


def empty_basis(size: int) -> Basis:
    places = min(size, MAX_BASIS) + 8
    return Basis(
        np.empty(places, np.int64),
        np.empty((places, places)),
        np.empty(places),
        np.empty(places),
        np.empty(size),
        np.empty(size),
        np.empty(size + _ENTRANTS, np.int64),
        np.empty(_ENTRANTS, np.int64),
    )


@inner
def _apply_moves(cache: RowCache, dual: Dual, basis: Basis, count: int) -> None:
    gradient, applied, size = basis.gradient, basis.applied, cache.size
    for at in range(0, count, 2):
        i, j = basis.moved[at], basis.moved[min(at + 1, count - 1)]
        change_i, applied[i] = applied[i] - dual.alpha[i], dual.alpha[i]
        change_j, applied[j] = applied[j] - dual.alpha[j], dual.alpha[j]
        row_i, row_j = cache.values[fetch(cache, i, i) :], cache.values[fetch(cache, j, i) :]
        for row in range(size):
            gradient[row] += change_i * row_i[row] + change_j * row_j[row]


@inner
def refresh(cache: RowCache, dual: Dual, basis: Basis, positives: int) -> None:
    """Recompute the gradients in double precision, which rids them of the rounding that large steps leave."""
    count = 0
    for row in range(cache.size):
        basis.gradient[row], basis.applied[row], basis.moved[count] = 1 if row < positives else -1, 0, row
        count += dual.alpha[row] != 0
    _apply_moves(cache, dual, basis, count)
    for row in range(cache.size):
        dual.gradient[row] = basis.gradient[row]


@inner
def _add_outer(inverse: np.ndarray, vector: np.ndarray, scale: float, places: int) -> None:
    for a in range(places):
        line, factor = inverse[a], vector[a] * scale
        for b in range(places):
            line[b] += factor * vector[b]


@inner
def _restart(basis: Basis, row: int, diagonal: float) -> None:
    basis.rows[1] = row
    basis.inverse[0, 0], basis.inverse[0, 1], basis.inverse[1, 0], basis.inverse[1, 1] = -diagonal, 1, 1, 0


@inner
def _drop(basis: Basis, place: int, places: int) -> float:
    """Take one row out of the basis and correct the direction. Returns the curvature that this adds."""
    inverse, direction, column, last = basis.inverse, basis.direction, basis.column, places - 1
    pivot, share = inverse[place, place], direction[place]
    for a in range(places):
        column[a] = inverse[place, a]
        direction[a] -= column[a] * (share / pivot)
        inverse[place, a] = inverse[last, a]
    for a in range(last):
        inverse[a, place] = inverse[a, last]
    column[place], direction[place], basis.rows[place] = column[last], direction[last], basis.rows[last]
    _add_outer(inverse, column, -1 / pivot, last)
    return share * share / pivot


@inner
def _aim(basis: Basis, kernel_row: np.ndarray, row: int, places: int) -> float:
    """How the intercept and the basis must move for each unit that `row` moves. Returns the curvature."""
    direction, column = basis.direction, basis.column
    for a in range(places):
        column[a], direction[a] = peek(kernel_row, basis.rows[a]) if a else 1, 0
    column[places] = 0
    for a in range(0, places, 2):
        first, second, weight, next_weight = (
            basis.inverse[a],
            basis.inverse[min(a + 1, places - 1)],
            column[a],
            column[a + 1],
        )
        for b in range(places):
            direction[b] -= weight * first[b] + next_weight * second[b]
    curvature = np.float64(kernel_row[row])
    for a in range(places):
        curvature += column[a] * direction[a]
    return curvature


@inner
def _enter(
    dual: Dual, basis: Basis, kernel_row: np.ndarray, row: int, excess: float, level: float, places: int
) -> tuple[float, int]:
    """Move `row` until it meets its bound or joins the basis. Returns the new intercept and basis size."""
    alpha, direction, sign = dual.alpha, basis.direction, 1.0 if excess > 0 else -1.0
    goal = dual.upper[row] if excess > 0 else dual.lower[row]
    curvature = _aim(basis, kernel_row, row, places)
    while True:
        step, blocker = abs(goal - alpha[row]), 0
        joins = abs(excess) < curvature * step
        if joins:
            step = abs(excess) / curvature
        for place in range(1, places):
            member, speed = np.uint64(basis.rows[place]), sign * direction[place]
            room = max(dual.upper[member] - alpha[member], 0.0) * (speed > 0)
            room += max(alpha[member] - dual.lower[member], 0.0) * (speed <= 0)
            if room < step * abs(speed):
                step, blocker = room / abs(speed), place
        for place in range(1, places):
            alpha[np.uint64(basis.rows[place])] += sign * step * direction[place]
        level += sign * step * direction[0]
        excess -= sign * step * curvature
        alpha[row] = alpha[row] + sign * step if joins or blocker else goal
        if not blocker:
            break
        member = basis.rows[blocker]
        alpha[member] = dual.upper[member] if sign * direction[blocker] > 0 else dual.lower[member]
        if places == 2:
            _restart(basis, row, kernel_row[row])
            return level + excess, places
        curvature += _drop(basis, blocker, places)
        places -= 1
    if joins:
        for a in range(places + 1):
            basis.inverse[places, a] = basis.inverse[a, places] = 0
        basis.rows[places], direction[places] = row, 1
        places += 1
        _add_outer(basis.inverse, direction, 1 / curvature, places)
    return level, places


@inline
def _violation(dual: Dual, row: int, excess: float) -> float:
    return max(excess + dual.may_rise[row], dual.may_fall[row] - excess)


@inner
def _choose_entrants(dual: Dual, basis: Basis, size: int, level: float) -> int:
    """The worst violator of each stretch of rows."""
    count, stretch = 0, size // _ENTRANTS + 1
    for first in range(0, size, stretch):
        worst = TOLERANCE * 0.45
        for row in range(np.uint64(first), np.uint64(min(first + stretch, size))):
            violation = _violation(dual, row, basis.gradient[row] - level)
            if violation > worst:
                worst, basis.entrants[count] = violation, row
        count += worst > TOLERANCE * 0.45
    return count


@inner
def pivot(cache: RowCache, dual: Dual, basis: Basis, first: int, halt: np.ndarray) -> int:
    """Start from row `first` and fresh gradients. Stops at the optimum, or when the inverse has lost
    accuracy or room; the multipliers stay feasible either way. Returns the number of rounds."""
    size, places, level = cache.size, 2, basis.gradient[first]
    _restart(basis, first, cache.values[fetch(cache, first, first) + first])
    for rounds in range(1, 4 * size):  # noqa: B007
        entrants = _choose_entrants(dual, basis, size, level)
        drift = 0.0
        for place in range(1, places):
            basis.moved[place - 1] = basis.rows[place]
            drift = max(drift, abs(basis.gradient[basis.rows[place]] - level))
        if not entrants or drift > TOLERANCE * 0.4 or places + entrants > len(basis.rows) - 1 or fetch_add(halt, 0, 0):
            break
        moved = places - 1
        for row in basis.entrants[:entrants]:
            kernel_row = cache.values[fetch(cache, row, row) :]
            excess = basis.gradient[row] - level
            for at in range(moved):
                other = np.uint64(basis.moved[at])
                excess -= (dual.alpha[other] - basis.applied[other]) * kernel_row[other]
            if _violation(dual, row, excess) > TOLERANCE * 0.45:
                level, places = _enter(dual, basis, kernel_row, row, excess, level, places)
                basis.moved[moved] = row
                moved += 1
        for row in basis.moved[:moved]:
            set_alpha(dual, row, min(max(dual.alpha[row], dual.lower[row]), dual.upper[row]))
        _apply_moves(cache, dual, basis, moved)
    for row in range(size):
        dual.gradient[row] = basis.gradient[row]
    return rounds
