"""Cross-validated SVM predictions, one against one: a binary SVM for each pair of classes, in each fold.

In the pair (a, b), class a comes first and has the target +1. A row's margin is the least, over its class's
pairs, of its decision value signed towards its own class.
"""

import numpy as np

from swarmsift.compiled import inline, inner, kernel
from swarmsift.models.batch import FRAGILE, PENDING, SOUND, UNCONVERGED, Batch, Rows
from swarmsift.models.kernels.folds import trains_on
from swarmsift.models.kernels.signals import is_halted, take_ticket

from .fits import in_folds, start_cache, start_fit
from .memory import Classes, Fit, Workspace
from .row_cache import RowCache
from .smo import TOLERANCE, Dual, start_from_zero
from .solver import find_intercept, solve, warm_start
from .voting import predict_fold

# These two are in units of the decision value, which is 1 on the margin.
_MAX_INTERCEPT_INTERVAL = 0.02  # in a wider one, the choice of intercept may change predictions
_MAX_DECISION_ERROR = 0.2  # with more from rounding, the optimum found is that of the rounding errors


@inline
def _start_pair(rows: Rows, classes: Classes, work: Workspace, fit: Fit, a: int, b: int) -> RowCache:
    """Set up `work.members` and `work.dual` for a class pair, and return its cache of kernel rows."""
    start_a = classes.starts[a]
    start_b = classes.starts[b]
    size_a = classes.starts[a + 1] - start_a
    size_b = classes.starts[b + 1] - start_b
    size = size_a + size_b
    for at in range(size_a):
        work.members[at] = classes.rows[start_a + at]
        work.dual.target[at] = 1
    for at in range(size_b):
        work.members[size_a + at] = classes.rows[start_b + at]
        work.dual.target[size_a + at] = -1
    start_from_zero(work.dual, size)
    return start_cache(rows, work, fit, work.members[:size], start_a, size_a, start_b)


@inline
def _set_bounds(rows: Rows, dual: Dual, members: np.ndarray, size_a: int, fold: int, C_a: float, C_b: float) -> None:
    """Allow [0, C_a] to class a's training rows, [-C_b, 0] to class b's, each times its weight, and 0 to the rest."""
    has_both_classes = C_a > 0 and C_b > 0
    for at in range(len(members)):
        trains = has_both_classes & trains_on(rows, fold, members[at])
        weight = rows.weights[members[at]]
        in_a = at < size_a
        dual.upper[at] = weight * (C_a if trains & in_a else 0.0)
        dual.lower[at] = weight * (-C_b if trains & (not in_a) else 0.0)


@inline
def _lower_margins(
    rows: Rows, dual: Dual, members: np.ndarray, fold: int, intercept: float, margins: np.ndarray
) -> None:
    """Take this pair's decision values into the margins of its held-out rows."""
    for at in range(len(members)):
        row = np.uint64(members[at])
        margin = 1 + dual.target[at] * (intercept - dual.gradient[at])  # the target times the decision value
        margins[row] = min(margins[row], margin if rows.folds[row] == fold else np.inf)


@inline
def _save_multipliers(dual: Dual, members: np.ndarray, size_a: int, a: int, b: int, coefficients: np.ndarray) -> float:
    """Copy the pair's multipliers to `coefficients` (rows, opposing class), and return their Euclidean norm."""
    squares = 0.0
    for at in range(len(members)):
        opposing = b if at < size_a else a
        coefficients[members[at], opposing] = dual.alpha[at]
        squares += dual.alpha[at] ** 2
    return np.sqrt(squares)


@inner
def _train_pair(rows: Rows, classes: Classes, batch: Batch, work: Workspace, fit: Fit, a: int, b: int) -> int:
    """Train class `a` against `b` in each fold, starting each from the last. Returns the worst status."""
    cache = _start_pair(rows, classes, work, fit, a, b)
    members = work.members[: cache.size]
    size_a = cache.first_size
    dual = work.dual
    signs_only = classes.may_stop_early and batch.outputs.shape[2] == 0
    status = SOUND
    pivoted = False  # if one fold had to pivot, the next will too
    for fold in range(fit.first_fold, fit.end_fold):
        C_a = fit.C * classes.weights[fold, a]
        C_b = fit.C * classes.weights[fold, b]
        _set_bounds(rows, dual, members, size_a, fold, C_a, C_b)
        warm_start(cache, dual)
        if C_a > 0 and C_b > 0:
            converged, pivoted = solve(cache, dual, work.basis, pivoted, signs_only, batch.halt)
            if not converged:
                status = UNCONVERGED
            intercept, interval = find_intercept(dual, cache.size)
            # With unequal bounds, rounding decides whether libsvm takes the middle of that interval or an end.
            if interval > _MAX_INTERCEPT_INTERVAL and (C_a != C_b or classes.has_row_weights):
                status = max(status, FRAGILE)
        else:  # a class that the fold does not train on always loses
            intercept = 1.0 if C_a > 0 else -1.0

        _lower_margins(rows, dual, members, fold, intercept, work.margins)
        work.intercepts[fold - fit.first_fold, a, b] = intercept
        norm = _save_multipliers(dual, members, size_a, a, b, work.coefficients[fold - fit.first_fold])
        if norm * fit.kernel_error > _MAX_DECISION_ERROR:
            status = UNCONVERGED
    return status


@inner
def _too_close_to_call(rows: Rows, margins: np.ndarray) -> bool:
    """Whether the solver's tolerance could flip more than one held-out row plus 1% of them."""
    held_out = close = 0
    for row in range(len(margins)):
        held_out += rows.folds[row] >= 0
        close += abs(margins[row]) < TOLERANCE
    return close > 1 + held_out // 100


@inline
def _cross_validate(
    rows: Rows, classes: Classes, batch: Batch, work: Workspace, candidate: int, C: float, gamma: float
) -> int:
    """Train and predict every fold. Returns the worst status."""
    in_all_folds = start_fit(rows, classes, batch, work, candidate, C, gamma)
    for row in range(len(work.margins)):
        work.margins[row] = np.inf
    folds_at_a_time = len(work.coefficients)
    status = SOUND
    for first_fold in range(0, rows.n_folds, folds_at_a_time):
        fit = in_folds(in_all_folds, first_fold, min(first_fold + folds_at_a_time, rows.n_folds))
        for a in range(rows.n_classes):
            for b in range(a + 1, rows.n_classes):
                status = max(status, _train_pair(rows, classes, batch, work, fit, a, b))
                if is_halted(batch.halt):
                    return PENDING
        for fold in range(fit.first_fold, fit.end_fold):
            predict_fold(rows, classes, batch, work, fit, fold)
    return max(status, FRAGILE) if _too_close_to_call(rows, work.margins) else status


@kernel
def predict_batch(
    rows: Rows, classes: Classes, batch: Batch, work: Workspace, Cs: np.ndarray, gammas: np.ndarray
) -> None:
    """Take candidates from `batch` until none is left, and fill in their results.

    `Cs` and `gammas` are (candidates,). A candidate that a halt cuts off stays PENDING.
    """
    for _ in range(len(batch.masks)):
        candidate = take_ticket(batch.ticket)
        if candidate >= len(batch.masks):
            return
        status = _cross_validate(rows, classes, batch, work, candidate, Cs[candidate], gammas[candidate])
        if is_halted(batch.halt):
            return
        batch.status[candidate] = status
