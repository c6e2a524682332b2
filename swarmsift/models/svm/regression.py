"""Cross-validated support vector regression. Targets, C and epsilon are in standard deviations of the target."""

import numpy as np

from swarmsift.compiled import inline, inner, kernel
from swarmsift.models.batch import SOUND, UNCONVERGED, Batch, Rows
from swarmsift.models.kernels.folds import trains_on
from swarmsift.models.kernels.signals import is_halted, take_ticket

from .fits import start_cache, start_fit
from .memory import Classes, Workspace
from .smo import Dual, start_from_zero
from .solver import find_intercept, solve, warm_start

_MAX_PREDICTION_ERROR = 0.02  # from rounding; with more, the score is no longer that of the exact optimum


@inline
def _set_bounds(rows: Rows, dual: Dual, members: np.ndarray, fold: int, C: float) -> None:
    """Allow [-C, C] times its weight to each training row, and only 0 to the rest."""
    for at in range(len(members)):
        bound = C * rows.weights[members[at]] if trains_on(rows, fold, members[at]) else 0.0
        dual.upper[at] = bound
        dual.lower[at] = -bound


@inner
def _cross_validate(
    rows: Rows, classes: Classes, batch: Batch, work: Workspace, candidate: int, C: float, gamma: float
) -> int:
    """Train and predict each fold, starting each from the last. Returns the worst status."""
    fit = start_fit(rows, classes, batch, work, candidate, C, gamma)
    members = classes.rows
    size = len(members)
    dual = work.dual
    for at in range(size):
        dual.target[at] = rows.targets[members[at]]
    start_from_zero(dual, size)
    cache = start_cache(rows, work, fit, members, 0, size, size)
    status = SOUND
    pivoted = False  # if one fold had to pivot, the next will too
    for fold in range(rows.n_folds):
        _set_bounds(rows, dual, members, fold, C)
        warm_start(cache, dual)
        converged, pivoted = solve(cache, dual, work.basis, pivoted, signs_only=False, halt=batch.halt)
        if is_halted(batch.halt):
            break
        intercept, _ = find_intercept(dual, size)

        squares = 0.0
        for at in range(size):
            squares += dual.alpha[at] ** 2
            if rows.folds[members[at]] == fold:
                batch.outputs[candidate, members[at]] = dual.target[at] - dual.gradient[at] + intercept
        if not converged or np.sqrt(squares) * fit.kernel_error > _MAX_PREDICTION_ERROR:
            status = UNCONVERGED
        if fold == 0:  # a single fit is read from here
            work.intercepts[0, 0, 0] = intercept
            for at in range(size):
                work.coefficients[0, members[at], 0] = dual.alpha[at]
    return status


@kernel
def predict_batch(
    rows: Rows,
    classes: Classes,
    batch: Batch,
    work: Workspace,
    Cs: np.ndarray,
    gammas: np.ndarray,
    epsilons: np.ndarray,
) -> None:
    """Take candidates from `batch` until none is left, and fill in their outputs. A halt leaves them PENDING."""
    for _ in range(len(batch.masks)):
        candidate = take_ticket(batch.ticket)
        if candidate >= len(batch.masks):
            return
        work.dual.epsilon[0] = epsilons[candidate]
        status = _cross_validate(rows, classes, batch, work, candidate, Cs[candidate], gammas[candidate])
        if is_halted(batch.halt):
            return
        batch.status[candidate] = status
