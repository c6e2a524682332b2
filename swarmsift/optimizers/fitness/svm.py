"""Cross-validated SVM predictions, one class against one as libsvm votes."""

from typing import NamedTuple

import numpy as np

from . import gram
from .compiled import inner, kernel
from .distances import LINEAR, pack, padded, selected_columns, similarity, to_one_row
from .lanes import WIDTH, fetch_add, load, multiply_add, peek, store
from .pivoting import Basis, empty_basis
from .row_cache import MIN_SLOTS, RowCache, clear
from .rows import FRAGILE, SOUND, UNCONVERGED, Batch, Rows
from .smo import TOLERANCE, Dual, bar_padding
from .solver import intercept, set_bounds, solve
from .threads import Scratch

_MODEL_CELLS = 8_000_000
_SUPPORT_AT_ONCE = 64
_LOOSE_INTERCEPT = 0.02
_DROWNED = 0.2


class Classes(NamedTuple):
    rows: np.ndarray  # row numbers, sorted by class
    places: np.ndarray  # each row's place in that order
    starts: np.ndarray
    weights: np.ndarray  # (folds, classes); 0 when the fold does not train on the class


class Workspace(NamedTuple):
    columns: np.ndarray
    members: np.ndarray
    bounds: np.ndarray
    packed: np.ndarray
    queries: np.ndarray
    values: np.ndarray
    gram: np.ndarray
    start: np.ndarray
    owner: np.ndarray
    counters: np.ndarray
    dual: Dual
    basis: Basis
    coefficients: np.ndarray  # (folds at a time, rows, opposing class)
    intercepts: np.ndarray  # (folds at a time, class, later class)
    sums: np.ndarray
    votes: np.ndarray


def class_layout(rows: Rows, balanced: bool) -> Classes:
    width = rows.n_classes + 1
    cells = np.bincount((rows.folds + 1) * width + rows.labels, minlength=(rows.n_folds + 1) * width)
    held = cells.reshape(-1, width)[:, :-1]
    totals = held.sum(axis=0)
    counts = held.cumsum(axis=0)[:-1] if rows.ordered else totals - held[1:]
    weights = (counts > 0).astype(float)
    if balanced:
        weights *= (counts.sum(axis=1) / weights.sum(axis=1))[:, None] / np.maximum(counts, 1)
    order = np.argsort(rows.labels, kind="stable")
    return Classes(order, np.argsort(order), np.append(0, totals.cumsum()), weights)


def _dual(size: int) -> Dual:
    return Dual(*np.empty((3, size)), *(np.empty(size, np.float32) for _ in range(3)))


def workspace(rows: Rows, scratch: Scratch, cache_cells: int) -> Workspace:
    size, k, widest = len(rows.labels) + WIDTH, rows.n_classes, len(rows.matrix)
    pair = int(np.sort(np.bincount(rows.labels)[:k])[-2:].sum()) + WIDTH
    folds = min(rows.n_folds, max(1, _MODEL_CELLS // (size * k)))
    return Workspace(
        columns=np.empty(len(rows.matrix), np.int64),
        members=np.empty(size, np.int64),
        bounds=np.empty(size),
        packed=scratch("packed", size * widest),
        queries=scratch("queries", WIDTH * widest),
        values=scratch("kernel", max(min(pair * pair, cache_cells), MIN_SLOTS * pair, size)),
        gram=scratch("gram", size**2 + WIDTH if size <= gram.MOST_ROWS and rows.labels.max() < k else 0),
        start=np.empty(size, np.int64),
        owner=np.empty(size, np.int64),
        counters=np.zeros(2, np.int64),
        dual=_dual(size),
        basis=empty_basis(pair),
        coefficients=np.zeros((folds, size, k), np.float32),
        intercepts=np.zeros((folds, k, k)),
        sums=np.empty((k * k + _SUPPORT_AT_ONCE) * WIDTH, np.float32),
        votes=np.empty(k, np.int64),
    )


class _Fit(NamedTuple):
    candidate: int
    columns: np.ndarray
    C: float
    gamma: np.float32
    shift: np.float32
    rounding: float  # of a kernel value
    gram: np.ndarray
    first_fold: int
    end_fold: int


@inner
def _duel(rows: Rows, classes: Classes, batch: Batch, work: Workspace, fit: _Fit, a: int, b: int) -> int:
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
def _vote(
    rows: Rows,
    classes: Classes,
    batch: Batch,
    work: Workspace,
    fit: _Fit,
    fold: int,
    voters: np.ndarray,
    support: np.ndarray,
) -> None:
    """Hold every duel for up to 16 rows. Without a Gram matrix, `support` is already packed."""
    k, dims, sums = rows.n_classes, len(fit.columns), work.sums
    coefficients, intercepts = (
        work.coefficients[fold - fit.first_fold],
        work.intercepts[fold - fit.first_fold],
    )
    if len(fit.gram):
        for lane in range(WIDTH):
            work.start[lane] = classes.places[voters[min(lane, len(voters) - 1)]] * padded(len(rows.labels))
    else:
        pack(rows.matrix, fit.columns, voters, work.queries)
    for cell in range(k * k):
        store(sums, cell * WIDTH, 0)
    for first in range(0, len(support), _SUPPORT_AT_ONCE):
        some = support[first : first + _SUPPORT_AT_ONCE]
        for which in range(len(some)):
            at, place = (k * k + which) * WIDTH, classes.places[some[which]]
            if len(fit.gram):
                for lane in range(WIDTH):
                    sums[np.uint64(at + lane)] = peek(fit.gram, peek(work.start, lane) + place)
            else:
                squared = to_one_row(work.queries, 0, work.packed, first + which, dims)
                store(sums, at, similarity(squared, fit.gamma, fit.shift))
        for which in range(len(some)):
            row, value = some[which], load(sums, (k * k + which) * WIDTH)
            own = rows.labels[row] * k * WIDTH
            for other in range(k):
                cell = own + other * WIDTH
                store(sums, cell, multiply_add(value, coefficients[row, other], load(sums, cell)))
    for lane in range(len(voters)):
        for a in range(k):
            work.votes[a] = 0
        winner = 0
        for a in range(k):
            for b in range(a + 1, k):
                wins = intercepts[a, b] + sums[(a * k + b) * WIDTH + lane] + sums[(b * k + a) * WIDTH + lane] > 0
                work.votes[a] += wins
                work.votes[b] += not wins
            if work.votes[a] > work.votes[winner]:
                winner = a
        batch.predictions[fit.candidate, voters[lane]] = winner


@inner
def _decide(rows: Rows, classes: Classes, batch: Batch, work: Workspace, fit: _Fit, fold: int) -> None:
    """A row whose class won all its duels needs no vote, and with two classes no row does."""
    doubtful = 0
    for row in range(len(rows.labels)):
        if rows.folds[row] == fold:
            competed = rows.labels[row] < rows.n_classes
            if competed and batch.margins[fit.candidate, row] > 0:
                batch.predictions[fit.candidate, row] = rows.labels[row]
            elif competed and rows.n_classes == 2:
                tied = batch.margins[fit.candidate, row] == 0
                batch.predictions[fit.candidate, row] = 1 if tied else 1 - rows.labels[row]
            else:
                work.owner[doubtful] = row
                doubtful += 1
    if doubtful:
        count, coefficients = 0, work.coefficients[fold - fit.first_fold]
        for row in classes.rows:
            supports = False
            for other in range(rows.n_classes):
                supports |= coefficients[row, other] != 0
            work.members[count] = row
            count += supports
        support = work.members[:count]
        if not len(fit.gram):
            pack(rows.matrix, fit.columns, support, work.packed)
        for first in range(0, doubtful, WIDTH):
            if not fetch_add(batch.halt, 0, 0):
                _vote(
                    rows,
                    classes,
                    batch,
                    work,
                    fit,
                    fold,
                    work.owner[first : min(first + WIDTH, doubtful)],
                    support,
                )


@inner
def _too_close_to_call(rows: Rows, margins: np.ndarray) -> bool:
    held = close = 0
    for row in range(len(margins)):
        held += rows.folds[row] >= 0
        close += abs(margins[row]) < TOLERANCE
    return close > 1 + held // 100


@kernel
def predict_batch(rows: Rows, classes: Classes, batch: Batch, work: Workspace) -> None:
    for _ in range(len(batch.masks)):
        candidate = fetch_add(batch.ticket, 0, 1)
        if candidate >= len(batch.masks):
            return
        columns = work.columns[: selected_columns(batch.masks[candidate], rows.offsets, work.columns)]
        C, gamma = batch.parameters[candidate, 0], batch.parameters[candidate, 1]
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
            fit = _Fit(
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
                _decide(rows, classes, batch, work, fit, fold)
        if fetch_add(batch.halt, 0, 0):
            return
        if _too_close_to_call(rows, batch.margins[candidate]):
            status = max(status, FRAGILE)
        batch.status[candidate] = status
