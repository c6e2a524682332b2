"""Cross-validated SVM predictions: a duel for each pair of classes, in each fold."""

import numpy as np

from swarmsift.compiled import inner, kernel
from swarmsift.models.batch import FRAGILE, SOUND, UNCONVERGED, Batch, Rows
from swarmsift.models.kernels.distances import LINEAR, pack, padded, selected_columns
from swarmsift.models.kernels.lanes import fetch_add

from . import gram
from .memory import Classes, Fit, Workspace
from .row_cache import RowCache, clear
from .smo import TOLERANCE, bar_padding
from .solver import intercept, set_bounds, solve
from .voting import decide

_LOOSE_INTERCEPT = 0.02
_DROWNED = 0.2


@inner
def _duel(rows: Rows, classes: Classes, batch: Batch, work: Workspace, fit: Fit, a: int, b: int) -> int:
    """Train class `a` against `b` in each fold, and lower the margins of their held-out rows."""
    size_a = classes.starts[a + 1] - classes.starts[a]
    size = size_a + classes.starts[b + 1] - classes.starts[b]
    members, dual, margins, status = work.members[:size], work.dual, batch.margins[fit.candidate], SOUND
    for at in range(size):
        members[at] = classes.rows[classes.starts[a] + at if at < size_a else classes.starts[b] + at - size_a]
        dual.alpha[at], dual.gradient[at] = 0, 1 if at < size_a else -1
    bar_padding(dual, size)
    if not len(fit.gram):
        pack(rows.matrix, fit.columns, members, work.packed)
    cache = RowCache(
        work.packed,
        size,
        len(fit.columns),
        fit.gamma,
        fit.shift,
        work.values,
        work.start,
        work.owner,
        work.counters,
        fit.gram,
        padded(len(rows.labels)),
        (classes.starts[a], size_a, classes.starts[b]),
    )
    clear(cache)
    hard = False

    for fold in range(fit.first_fold, fit.end_fold):
        bound_a, bound_b = fit.C * classes.weights[fold, a], fit.C * classes.weights[fold, b]
        contested = bound_a > 0 and bound_b > 0
        for at in range(size):
            own = rows.folds[members[at]]
            trains = contested & (own < fold if rows.ordered else own != fold)
            work.bounds[at] = (bound_a if at < size_a else -bound_b) * trains
        set_bounds(cache, dual, work.bounds)
        offset = 1.0 if bound_a > 0 else -1.0
        if contested:
            converged, hard = solve(cache, dual, work.basis, size_a, hard, batch.halt)
            if not converged:
                status = UNCONVERGED
            offset, play = intercept(dual, size)
            # With unequal bounds, rounding decides whether libsvm takes the middle of that range or an end.
            if play > _LOOSE_INTERCEPT and bound_a != bound_b:
                status = max(status, FRAGILE)
        work.intercepts[fold - fit.first_fold, a, b] = offset
        coefficients, squares = work.coefficients[fold - fit.first_fold], 0.0
        for at in range(size):
            squares += dual.alpha[at] ** 2
            row, sign = members[at], 1 if at < size_a else -1
            coefficients[row, b if at < size_a else a] = dual.alpha[at]
            if rows.folds[row] == fold:
                margins[row] = min(margins[row], 1 + sign * (offset - dual.gradient[at]))
        if np.sqrt(squares) * fit.rounding > _DROWNED:  # the optimum that it reached is that of the rounding errors
            status = UNCONVERGED
    return status


@inner
def _too_close_to_call(rows: Rows, margins: np.ndarray) -> bool:
    held = close = 0
    for row in range(len(margins)):
        held += rows.folds[row] >= 0
        close += abs(margins[row]) < TOLERANCE
    return close > 1 + held // 100


@kernel
def predict_batch(
    rows: Rows, classes: Classes, batch: Batch, work: Workspace, Cs: np.ndarray, gammas: np.ndarray
) -> None:
    for _ in range(len(batch.masks)):
        candidate = fetch_add(batch.ticket, 0, 1)
        if candidate >= len(batch.masks):
            return
        columns = work.columns[: selected_columns(batch.masks[candidate], rows.offsets, work.columns)]
        C, gamma = Cs[candidate], gammas[candidate]
        spread = 0.0
        for column in columns:
            spread += rows.variances[column]
        shift = np.float32(gamma != LINEAR and gamma * spread < 0.5)
        rounding = 3e-8 * (spread if gamma == LINEAR else min(2 * gamma * spread, 1))
        shared = work.gram[:0]
        if gram.worth_computing(len(rows.labels), len(columns), rows.n_classes, len(work.gram)):
            pack(rows.matrix, columns, classes.rows, work.packed)
            gram.compute(work.packed, len(rows.labels), len(columns), np.float32(gamma), shift, work.values, work.gram)
            shared = work.gram
        status, at_a_time = SOUND, len(work.coefficients)
        for first in range(0, rows.n_folds, at_a_time):
            fit = Fit(
                candidate,
                columns,
                C,
                np.float32(gamma),
                shift,
                rounding,
                shared,
                first,
                min(first + at_a_time, rows.n_folds),
            )
            for a in range(rows.n_classes):
                for b in range(a + 1, rows.n_classes):
                    status = max(status, _duel(rows, classes, batch, work, fit, a, b))
                    if fetch_add(batch.halt, 0, 0):
                        return
            for fold in range(fit.first_fold, fit.end_fold):
                decide(rows, classes, batch, work, fit, fold)
        if fetch_add(batch.halt, 0, 0):
            return
        if _too_close_to_call(rows, batch.margins[candidate]):
            status = max(status, FRAGILE)
        batch.status[candidate] = status
