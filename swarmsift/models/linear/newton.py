"""Minimises the logistic loss by L-BFGS (Nocedal and Wright 2006, section 7.2) on top of a reused Hessian.

The Hessian is renewed once a fit has spent about as much on steps as renewing costs. A small problem thus gets
Newton's method, a large one L-BFGS, and later folds mostly live on what the first has learnt.
"""

from typing import NamedTuple, Self

import numpy as np

from swarmsift.compiled import inner
from swarmsift.models.batch import PENDING, SOUND, UNCONVERGED
from swarmsift.models.kernels.signals import is_halted

from .algebra import add_multiple, dot, factorise, solve_lower, solve_upper
from .softmax import Loss, evaluate, hessian

_REMEMBERED_STEPS = 20
_MOST_STEPS = 2000
_MOST_SHORTENINGS = 40
_LARGEST_WHOLE_HESSIAN = 128  # coefficients; beyond this it has no terms between classes
_MOST_HESSIAN_CELLS = 8_000_000  # 64 MB; beyond this a class has several blocks
_FEWEST_STEPS_PER_HESSIAN = 3
_COLUMNS_PER_STEP = 4  # a Hessian costs about a step for so many columns of a block's width
_RIDGE = 2e-6  # added to the Hessian's diagonal, as a share of it, to cover the rounding of float32 sums
_LOSS_ROUNDING = 2e-6  # of a row's loss in float32
_STEEPEST_OVERSHOOT = 0.9  # of the slope at the start of a step
# A fit ends when the next step promises to gain less than these shares of the loss's curvature.
_USUAL_TOLERANCE = 1e-6  # the scores then move by about a thousandth
FINEST_TOLERANCE = 1e-10  # float32 resolves no more


class Solver(NamedTuple):
    point: np.ndarray
    gradient: np.ndarray
    direction: np.ndarray
    trial: np.ndarray
    trial_gradient: np.ndarray
    starts: np.ndarray  # of the Hessian's blocks
    factor: np.ndarray  # of the Hessian
    steps_per_hessian: int
    # The latest steps, in a ring, with the change of the gradient over each.
    moves: np.ndarray
    changes: np.ndarray
    products: np.ndarray  # of each move with its change
    shares: np.ndarray  # scratch
    n_moves: np.ndarray  # one int64: since the Hessian was renewed
    stretch: np.ndarray  # one float64: how much flatter the latest step found the loss than the Hessian says

    @classmethod
    def of(cls, loss: Loss) -> Self:
        size, height = loss.coefficients.size, loss.coefficients.shape[1]
        if size <= _LARGEST_WHOLE_HESSIAN:
            width, starts = size, np.zeros(size, np.int64)
        else:
            width = max(min(height, _MOST_HESSIAN_CELLS // size), 1)
            places = np.arange(size)
            starts = places - places % height % width
        point, gradient, direction, trial, trial_gradient = np.zeros((5, size))
        moves, changes = np.empty((2, _REMEMBERED_STEPS, size))
        products, shares = np.empty((2, _REMEMBERED_STEPS))
        return cls(
            point=point,
            gradient=gradient,
            direction=direction,
            trial=trial,
            trial_gradient=trial_gradient,
            starts=starts,
            factor=np.empty((size, width)),
            steps_per_hessian=_FEWEST_STEPS_PER_HESSIAN + width // _COLUMNS_PER_STEP,
            moves=moves,
            changes=changes,
            products=products,
            shares=shares,
            n_moves=np.zeros(1, np.int64),
            stretch=np.ones(1),
        )


@inner
def renew_hessian(loss: Loss, solver: Solver) -> None:
    hessian(loss, solver.point, solver.starts, solver.factor)
    for at in range(len(solver.point)):
        solver.factor[at, at - solver.starts[at]] *= 1 + _RIDGE
    factorise(solver.factor, solver.starts, len(solver.point), _RIDGE / 10)
    solver.n_moves[0] = 0
    solver.stretch[0] = 1


@inner
def centre_over_classes(loss: Loss, vector: np.ndarray) -> None:
    """Adding the same to every class changes no chance, and the penalty is least when they sum to zero."""
    n_outputs, height = loss.coefficients.shape
    if n_outputs == 1:
        return
    for column in range(height):
        summed, count = 0.0, 0
        for label in range(n_outputs):
            if loss.class_totals[label] > 0:
                summed += vector[label * height + column]
                count += 1
        for label in range(n_outputs):
            if loss.class_totals[label] > 0:
                vector[label * height + column] -= summed / count


@inner
def _choose_direction(loss: Loss, solver: Solver) -> float:
    """By the two-loop recursion. Returns the loss's slope along it."""
    direction, size = solver.direction, len(solver.point)
    newest = solver.n_moves[0] - 1
    oldest = max(solver.n_moves[0] - _REMEMBERED_STEPS, 0)
    for at in range(size):
        direction[at] = -solver.gradient[at]
    for move in range(newest, oldest - 1, -1):
        slot = move % _REMEMBERED_STEPS
        solver.shares[slot] = dot(solver.moves, slot * size, direction, 0, size) / solver.products[slot]
        add_multiple(-solver.shares[slot], solver.changes, slot * size, direction, 0, size)
    centre_over_classes(loss, direction)
    solve_lower(solver.factor, solver.starts, size, direction)
    solve_upper(solver.factor, solver.starts, size, direction)
    centre_over_classes(loss, direction)
    for at in range(size):
        direction[at] *= solver.stretch[0]
    for move in range(oldest, newest + 1):
        slot = move % _REMEMBERED_STEPS
        share = solver.shares[slot] - dot(solver.changes, slot * size, direction, 0, size) / solver.products[slot]
        add_multiple(share, solver.moves, slot * size, direction, 0, size)
    return dot(solver.gradient, 0, direction, 0, size)


@inner
def _accept_trial(loss: Loss, solver: Solver) -> None:
    """Move there, and remember the step if it shows the loss curving upwards."""
    size = len(solver.point)
    move, change = solver.direction, solver.trial_gradient
    for at in range(size):
        move[at] = solver.trial[at] - solver.point[at]
        solver.point[at] = solver.trial[at]
        gradient = solver.trial_gradient[at]
        change[at] = gradient - solver.gradient[at]
        solver.gradient[at] = gradient
    product = dot(move, 0, change, 0, size)
    if product <= 0:
        return
    slot = solver.n_moves[0] % _REMEMBERED_STEPS
    solver.n_moves[0] += 1
    solver.products[slot] = product
    for at in range(size):
        solver.moves[slot, at] = move[at]
        solver.changes[slot, at] = change[at]
    centre_over_classes(loss, change)
    solve_lower(solver.factor, solver.starts, size, change)
    solver.stretch[0] = product / dot(change, 0, change, 0, size)


@inner
def _step(loss: Loss, solver: Solver, slope: float, ceiling: float) -> tuple[float, float]:
    """Go along the direction, no further than pays. Returns what `evaluate` does there, or NaN if nothing pays."""
    size = len(solver.point)
    length = 1.0
    for _ in range(_MOST_SHORTENINGS):
        for at in range(size):
            solver.trial[at] = solver.point[at] + length * solver.direction[at]
        value, curvature = evaluate(loss, solver.trial, solver.trial_gradient)
        end_slope = dot(solver.trial_gradient, 0, solver.direction, 0, size)
        # The loss is convex, so it fell if it still falls. Slopes keep more of their digits than values do.
        if end_slope <= 0 or (end_slope <= -_STEEPEST_OVERSHOOT * slope and value <= ceiling):
            _accept_trial(loss, solver)
            return value, curvature
        secant = slope / (slope - end_slope)
        length *= min(secant, 0.5) if secant > 0.1 else 0.1
    return np.nan, np.nan


@inner
def minimise(loss: Loss, solver: Solver, largest_gain: float, halt: np.ndarray) -> int:
    """From `solver.point`, with the Hessian that it has, until no step promises `largest_gain`. Returns a status."""
    rounding = 0.0
    for weight in loss.class_totals:
        rounding += _LOSS_ROUNDING * weight
    value, curvature = evaluate(loss, solver.point, solver.gradient)
    for n_steps in range(1, _MOST_STEPS):
        if is_halted(halt):
            return PENDING
        slope = _choose_direction(loss, solver)
        if -slope <= max(min(_USUAL_TOLERANCE * curvature, largest_gain), FINEST_TOLERANCE * curvature):
            add_multiple(1.0, solver.direction, 0, solver.point, 0, len(solver.point))
            return SOUND
        value, curvature = _step(loss, solver, slope, value + rounding)
        if np.isnan(value):
            break
        if n_steps % solver.steps_per_hessian == 0:
            renew_hessian(loss, solver)
    return UNCONVERGED
