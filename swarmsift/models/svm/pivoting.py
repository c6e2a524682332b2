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
from swarmsift.models.kernels.arrays import local_array, peek
from swarmsift.models.kernels.lanes import (
    WIDTH,
    first_lanes,
    if_less,
    in_lane,
    load,
    maximum,
    multiply_add,
    single,
    splat,
    store,
)
from swarmsift.models.kernels.signals import is_halted
from swarmsift.threads import Scratch

from .row_cache import RowCache, fetch, fetch_together
from .smo import TOLERANCE, Dual, set_alpha, side_bounds

MAX_BASIS = 1024  # its inverse takes 8 MB
_ENTRANTS = WIDTH  # rows tried in a round, between two updates of all gradients: one from each lane
_LINES_AT_ONCE = 4  # of a matrix, which one pass adds to a vector
_ROUNDS_PER_ROW = 4  # ends a cycle among degenerate pivots; SMO then goes on
# SMO compares two rows with each other, so each must be within half its tolerance of the intercept.
_MAX_VIOLATION = np.float32(TOLERANCE * 0.45)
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


def empty_basis(size: int, scratch: Scratch) -> Basis:
    """For problems of up to `size` rows."""
    n_blocks = (min(size, MAX_BASIS) + _ENTRANTS) // WIDTH + 1
    places = (n_blocks | 1) * WIDTH  # lines of an even number of blocks would compete for places in the cache
    return Basis(
        rows=np.empty(places, np.int64),
        inverse=scratch("inverse", places * places, np.float64).reshape(places, places),
        direction=scratch("direction", places, np.float64),
        column=scratch("column", places, np.float64),
        gradient=scratch("gradient", size + WIDTH, np.float64),
        applied=np.empty(size),
        floor=np.empty(size),
        ceiling=np.empty(size),
        moved=np.empty(size + _ENTRANTS, np.int64),
        entrants=np.empty(_ENTRANTS, np.int64),
    )


@inline
def _add_lines(matrix: np.ndarray, starts: np.ndarray, weights: np.ndarray, vector: np.ndarray, length: int) -> None:
    """Add to `vector` the _LINES_AT_ONCE lines that have these flat `starts`, each times its weight."""
    for block in range(0, length, WIDTH):
        total = load(vector, block)
        for at in range(_LINES_AT_ONCE):
            total = multiply_add(load(matrix, starts[at] + block), weights[at], total)
        store(vector, block, total)


@inner
def _apply_moves(cache: RowCache, dual: Dual, basis: Basis, count: int) -> None:
    """Bring `basis.gradient` up to date with the first `count` moved rows."""
    starts = local_array(_LINES_AT_ONCE, np.int64)
    decreases = local_array(_LINES_AT_ONCE, np.float64)
    for first in range(0, count, _LINES_AT_ONCE):
        for at in range(_LINES_AT_ONCE):
            row = basis.moved[min(first + at, count - 1)]  # the last row may come again, and then adds nothing
            decreases[at] = basis.applied[row] - dual.alpha[row]
            basis.applied[row] = dual.alpha[row]
        fetch_together(cache, basis.moved[first:count], starts)
        _add_lines(cache.values, starts, decreases, basis.gradient, cache.size)


@inline
def _copy_gradients_to_smo(dual: Dual, basis: Basis, size: int) -> None:
    for block in range(0, size, WIDTH):
        store(dual.gradient, block, first_lanes(load(basis.gradient, block), size - block, 0))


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
        factor = peek(vector, a) * scale
        for block in range(0, places, WIDTH):
            cell = a * len(inverse) + block
            store(inverse, cell, multiply_add(load(vector, block), factor, load(inverse, cell)))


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
    for block in range(0, places, WIDTH):
        store(direction, block, 0)
    # direction = -inverse · column
    starts = local_array(_LINES_AT_ONCE, np.int64)
    weights = local_array(_LINES_AT_ONCE, np.float64)
    for first in range(0, places, _LINES_AT_ONCE):
        for at in range(_LINES_AT_ONCE):
            starts[at] = min(first + at, places - 1) * len(basis.inverse)
            weights[at] = -peek(column, first + at) if first + at < places else 0.0
        _add_lines(basis.inverse, starts, weights, direction, places)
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
    """List the worst violator among the rows of each lane, and count them."""
    worst = splat(_MAX_VIOLATION)
    worst_blocks = this_block = splat(0)
    for block in range(0, size, WIDTH):
        gap = first_lanes(single(load(basis.gradient, block) - intercept), size - block, 0)
        violation = maximum(gap + load(dual.rise_penalty, block), load(dual.fall_penalty, block) - gap)
        worst_blocks = if_less(worst, violation, this_block, worst_blocks)
        worst = maximum(violation, worst)
        this_block = this_block + WIDTH
    count = 0
    for lane in range(WIDTH):
        basis.entrants[count] = in_lane(worst_blocks, lane) + lane  # stays only if the count advances
        count += in_lane(worst, lane) > _MAX_VIOLATION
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
