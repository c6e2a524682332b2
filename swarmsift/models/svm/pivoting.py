"""An active-set method for the problems on which SMO crawls: a large C with overlapping classes.

SMO moves two multipliers at a time, and may need millions of steps to carry them to a distant bound. Here a
basis of free rows is held at one gradient, the intercept, through the inverse of their bordered kernel
matrix. A violating row then moves as far as it can in one step, and the whole basis moves with it.

A place is an index into that matrix. Place 0 belongs to the intercept, the others to the rows of the basis,
and `places` counts those in use. A row's excess is its gradient, net of epsilon, minus the intercept. A row keeps
to one side of zero from when it enters until it leaves.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.kernels.lanes import peek
from swarmsift.models.kernels.signals import is_halted

from .row_cache import RowCache, fetch
from .smo import TOLERANCE, Dual, set_alpha, side_bounds

MAX_BASIS = 1024  # its inverse takes 8 MB
_ENTRANTS = 8  # rows tried in a round, between two updates of all gradients
_ROUNDS_PER_ROW = 4  # ends a cycle among degenerate pivots; SMO then goes on
# SMO compares two rows with each other, so each must be within half its tolerance of the intercept.
_MAX_VIOLATION = TOLERANCE * 0.45
_MAX_DRIFT = TOLERANCE * 0.4  # of a basis row; less, so that it is never taken for a violator
_SMALLEST_BASIS = 2  # places: the intercept and one row


class Basis(NamedTuple):
    """The basis, and the memory that pivoting works in. All floats are float64."""

    rows: np.ndarray  # (places,)
    inverse: np.ndarray  # (places, places) of [[0, 1], [1, K]], which is symmetric
    direction: np.ndarray  # (places,) how each moves for a unit rise of the entering row
    column: np.ndarray  # (places,) scratch
    gradient: np.ndarray  # (rows,) as of the multipliers in `applied`
    applied: np.ndarray  # (rows,)
    floor: np.ndarray  # (rows,) the bounds of a row that has entered, on its side of zero
    ceiling: np.ndarray
    moved: np.ndarray  # the rows whose multipliers may differ from `applied`
    entrants: np.ndarray  # the rows to try in this round


def empty_basis(size: int) -> Basis:
    """For problems of up to `size` rows."""
    places = min(size, MAX_BASIS) + _ENTRANTS
    return Basis(
        rows=np.empty(places, np.int64),
        inverse=np.empty((places, places)),
        direction=np.empty(places),
        column=np.empty(places),
        gradient=np.empty(size),
        applied=np.empty(size),
        floor=np.empty(size),
        ceiling=np.empty(size),
        moved=np.empty(size + _ENTRANTS, np.int64),
        entrants=np.empty(_ENTRANTS, np.int64),
    )


@inner
def _apply_moves(cache: RowCache, dual: Dual, basis: Basis, count: int) -> None:
    """Bring `basis.gradient` up to date with the first `count` moved rows, two in each pass."""
    for at in range(0, count, 2):
        i = basis.moved[at]
        j = basis.moved[min(at + 1, count - 1)]  # an odd row out pairs with itself, and adds nothing the second time
        decrease_i = basis.applied[i] - dual.alpha[i]
        basis.applied[i] = dual.alpha[i]
        decrease_j = basis.applied[j] - dual.alpha[j]
        basis.applied[j] = dual.alpha[j]
        kernel_i = cache.values[fetch(cache, i, i) :]
        kernel_j = cache.values[fetch(cache, j, i) :]
        for row in range(cache.size):
            basis.gradient[row] += decrease_i * kernel_i[row] + decrease_j * kernel_j[row]


@inline
def _copy_gradients_to_smo(dual: Dual, basis: Basis, size: int) -> None:
    for row in range(size):
        dual.gradient[row] = basis.gradient[row]


@inner
def recompute_gradients(cache: RowCache, dual: Dual, basis: Basis) -> None:
    """Recompute the gradients in double precision, which rids them of the rounding that large steps leave."""
    nonzero = 0
    for row in range(cache.size):
        basis.gradient[row] = dual.target[row]
        basis.applied[row] = 0
        basis.moved[nonzero] = row  # stays only if the count advances
        nonzero += dual.alpha[row] != 0
    _apply_moves(cache, dual, basis, nonzero)
    _copy_gradients_to_smo(dual, basis, cache.size)


@inner
def _add_outer_product(inverse: np.ndarray, vector: np.ndarray, scale: float, places: int) -> None:
    for a in range(places):
        line = inverse[a]
        factor = vector[a] * scale
        for b in range(places):
            line[b] += factor * vector[b]


@inner
def _restart(basis: Basis, row: int, diagonal: float) -> None:
    """Make `row`, whose kernel value with itself is `diagonal`, the whole basis."""
    basis.rows[1] = row
    basis.inverse[0, 0] = -diagonal
    basis.inverse[0, 1] = 1
    basis.inverse[1, 0] = 1
    basis.inverse[1, 1] = 0


@inline
def _add_to_basis(basis: Basis, row: int, curvature: float, places: int) -> None:
    """Give the entering row the next place, by the block inverse formula."""
    for a in range(places + 1):
        basis.inverse[places, a] = 0
        basis.inverse[a, places] = 0
    basis.rows[places] = row
    basis.direction[places] = 1
    _add_outer_product(basis.inverse, basis.direction, 1 / curvature, places + 1)


@inner
def _drop_from_basis(basis: Basis, place: int, places: int) -> float:
    """Take one row out, fill its place with the last, and correct the direction. Returns the curvature gained."""
    inverse = basis.inverse
    direction = basis.direction
    column = basis.column
    last = places - 1
    diagonal = inverse[place, place]
    rate = direction[place]
    for a in range(places):
        column[a] = inverse[place, a]
        direction[a] -= column[a] * (rate / diagonal)
        inverse[place, a] = inverse[last, a]
    for a in range(last):
        inverse[a, place] = inverse[a, last]
    column[place] = column[last]
    direction[place] = direction[last]
    basis.rows[place] = basis.rows[last]
    _add_outer_product(inverse, column, -1 / diagonal, last)
    return rate * rate / diagonal


@inner
def _find_direction(basis: Basis, kernel_row: np.ndarray, row: int, places: int) -> float:
    """Set `basis.direction` for the entering `row`, and return the objective's curvature along it."""
    direction = basis.direction
    column = basis.column
    for a in range(places):
        column[a] = peek(kernel_row, basis.rows[a]) if a > 0 else 1
        direction[a] = 0
    # direction = -inverse · column, two lines in each pass. An odd line out gets a partner of weight zero.
    column[places] = 0
    for a in range(0, places, 2):
        line = basis.inverse[a]
        next_line = basis.inverse[min(a + 1, places - 1)]
        weight = column[a]
        next_weight = column[a + 1]
        for b in range(places):
            direction[b] -= weight * line[b] + next_weight * next_line[b]
    curvature = np.float64(kernel_row[row])
    for a in range(places):
        curvature += column[a] * direction[a]
    return curvature


@inline
def _ratio_test(dual: Dual, basis: Basis, sign: float, step: float, places: int) -> tuple[float, int]:
    """Shorten `step` to where a basis row first meets a bound. Returns it, and that row's place or else 0."""
    blocker = 0
    for place in range(1, places):
        member = np.uint64(basis.rows[place])
        rate = sign * basis.direction[place]
        room_above = max(basis.ceiling[member] - dual.alpha[member], 0.0)
        room_below = max(dual.alpha[member] - basis.floor[member], 0.0)
        room = room_above if rate > 0 else room_below
        if room < step * abs(rate):
            step = room / abs(rate)
            blocker = place
    return step, blocker


@inner
def _enter(
    dual: Dual, basis: Basis, kernel_row: np.ndarray, row: int, excess: float, intercept: float, places: int
) -> tuple[float, int]:
    """Move `row` until it meets its bound, or loses its excess and joins the basis.

    Basis rows that meet a bound on the way leave. Returns the new intercept and number of places.
    """
    alpha = dual.alpha
    direction = basis.direction
    sign = 1.0 if excess > 0 else -1.0
    positive = alpha[row] > 0 or (alpha[row] == 0 and excess > 0)
    basis.floor[row], basis.ceiling[row] = side_bounds(dual, row, positive)
    bound = basis.ceiling[row] if excess > 0 else basis.floor[row]
    curvature = _find_direction(basis, kernel_row, row, places)
    while True:
        step = abs(bound - alpha[row])
        joins = abs(excess) < curvature * step
        if joins:
            step = abs(excess) / curvature
        step, blocker = _ratio_test(dual, basis, sign, step, places)

        for place in range(1, places):
            alpha[np.uint64(basis.rows[place])] += sign * step * direction[place]
        intercept += sign * step * direction[0]
        excess -= sign * step * curvature
        alpha[row] = alpha[row] + sign * step if joins or blocker else bound
        if not blocker:
            break

        leaving = basis.rows[blocker]
        alpha[leaving] = basis.ceiling[leaving] if sign * direction[blocker] > 0 else basis.floor[leaving]
        if places == _SMALLEST_BASIS:
            _restart(basis, row, kernel_row[row])
            return intercept + excess, places
        curvature += _drop_from_basis(basis, blocker, places)
        places -= 1
    if joins:
        _add_to_basis(basis, row, curvature, places)
        places += 1
    return intercept, places


@inline
def _gains(dual: Dual, row: int, gap: float) -> tuple[float, float]:
    """The objective's slope as the multiplier rises, and as it falls. `gap` is its gradient minus the intercept."""
    return gap + dual.rise_penalty[row], dual.fall_penalty[row] - gap


@inner
def _choose_entrants(dual: Dual, basis: Basis, size: int, intercept: float) -> int:
    """List the worst violator in each of _ENTRANTS ranges of rows, and count them."""
    count = 0
    range_size = size // _ENTRANTS + 1
    for first in range(0, size, range_size):
        worst = _MAX_VIOLATION
        for row in range(np.uint64(first), np.uint64(min(first + range_size, size))):
            of_rise, of_fall = _gains(dual, row, basis.gradient[row] - intercept)
            violation = max(of_rise, of_fall)
            if violation > worst:
                worst = violation
                basis.entrants[count] = row
        count += worst > _MAX_VIOLATION
    return count


@inline
def _drift(dual: Dual, basis: Basis, intercept: float, places: int) -> float:
    """The largest excess of a basis row, which only rounding in the inverse makes other than zero."""
    drift = 0.0
    for place in range(1, places):
        row = basis.rows[place]
        signed_epsilon = dual.epsilon[0] if basis.ceiling[row] > 0 else -dual.epsilon[0]
        drift = max(drift, abs(basis.gradient[row] - signed_epsilon - intercept))
    return drift


@inline
def _pivot_round(
    cache: RowCache, dual: Dual, basis: Basis, entrants: int, intercept: float, places: int
) -> tuple[float, int]:
    """Enter each entrant that still violates, then update all gradients. Returns the new intercept and places."""
    moved = places - 1
    for at in range(moved):
        basis.moved[at] = basis.rows[at + 1]
    for row in basis.entrants[:entrants]:
        kernel_row = cache.values[fetch(cache, row, row) :]
        gap = basis.gradient[row] - intercept
        for at in range(moved):  # this round's moves are not in the gradient yet
            other = np.uint64(basis.moved[at])
            gap -= (dual.alpha[other] - basis.applied[other]) * kernel_row[other]
        of_rise, of_fall = _gains(dual, row, gap)
        if max(of_rise, of_fall) > _MAX_VIOLATION:
            excess = of_rise if of_rise > of_fall else -of_fall
            intercept, places = _enter(dual, basis, kernel_row, row, excess, intercept, places)
            basis.moved[moved] = row
            moved += 1
    for row in basis.moved[:moved]:
        set_alpha(dual, row, min(max(dual.alpha[row], basis.floor[row]), basis.ceiling[row]))
    _apply_moves(cache, dual, basis, moved)
    return intercept, places


@inner
def pivot(cache: RowCache, dual: Dual, basis: Basis, free_row: int, halt: np.ndarray) -> int:
    """Pivot from a basis of one free row, after `recompute_gradients`. Returns the number of rounds.

    It stops at the optimum, or when the inverse has lost accuracy or room. The multipliers stay feasible.
    """
    _restart(basis, free_row, cache.values[fetch(cache, free_row, free_row) + free_row])
    places = _SMALLEST_BASIS
    basis.floor[free_row], basis.ceiling[free_row] = side_bounds(dual, free_row, dual.alpha[free_row] > 0)
    intercept = basis.gradient[free_row] + dual.rise_penalty[free_row]
    for rounds in range(1, _ROUNDS_PER_ROW * cache.size):  # noqa: B007
        entrants = _choose_entrants(dual, basis, cache.size, intercept)
        is_full = places + entrants >= len(basis.rows)
        if entrants == 0 or is_full or _drift(dual, basis, intercept, places) > _MAX_DRIFT or is_halted(halt):
            break
        intercept, places = _pivot_round(cache, dual, basis, entrants, intercept, places)
    _copy_gradients_to_smo(dual, basis, cache.size)
    return rounds
