"""Logistic regression on folds, each of which starts from the solution of the one before."""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inner, kernel
from swarmsift.control import Control
from swarmsift.models.batch import PENDING, SOUND, Batch, Rows
from swarmsift.models.contract import Worker
from swarmsift.models.estimators import untaken_candidates
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.folds import trains_on
from swarmsift.models.kernels.signals import is_halted
from swarmsift.models.pipeline import one_blas_thread
from swarmsift.tables.splits import TRAIN_ONLY

from .design import Design
from .newton import FINEST_TOLERANCE, Solver, centre_over_classes, minimise, renew_hessian
from .softmax import TILE_ROWS, Loss, move_to, rows_in, score_tile

_UNSEEN_SCORE = -10.0  # of a class with no training row. The scores of the others sum to zero, so it never wins
# The fold before trained on this fold's held-out rows, and only the penalty takes back what it learnt from them
# alone. So a fit goes on until it can gain less than this share of the penalty on a coefficient of 1.
_FORGETTING = 1e-3


class Folds(NamedTuple):
    labels: np.ndarray
    weights: np.ndarray
    folds: np.ndarray
    n_folds: int
    ordered: bool
    balanced: bool


class HeldOut(NamedTuple):
    """One candidate's part of a batch."""

    predictions: np.ndarray
    outputs: np.ndarray


@inner
def _weigh_rows(folds: Folds, fold: int, loss: Loss) -> tuple[int, float]:
    """As `FoldedRows.training_weights` does. Returns the number of classes that train, and the total weight."""
    totals = loss.class_totals
    for label in range(len(totals)):
        totals[label] = 0
    for row in range(len(folds.labels)):
        weight = folds.weights[row] * trains_on(folds, fold, row)
        loss.weights[row] = weight
        totals[min(folds.labels[row], len(totals) - 1)] += weight  # a row with no label never trains
    n_seen, whole = 0, 0.0
    for total in totals:
        n_seen += total > 0
        whole += total
    if folds.balanced:
        for row in range(len(folds.labels)):
            if loss.weights[row] > 0:
                loss.weights[row] *= whole / (n_seen * totals[folds.labels[row]])
        for label in range(len(totals)):
            if totals[label] > 0:
                totals[label] = whole / n_seen
    return n_seen, whole


@inner
def _start_afresh(loss: Loss, point: np.ndarray) -> None:
    """From the best fit that uses no column."""
    totals = loss.class_totals
    n_outputs, height = loss.coefficients.shape
    for at in range(len(point)):
        point[at] = 0
    if n_outputs > 1:
        for label in range(n_outputs):
            point[label * height] = np.log(totals[label]) if totals[label] > 0 else _UNSEEN_SCORE
        centre_over_classes(loss, point)
    elif totals[0] > 0 and totals[1] > 0:
        point[0] = np.log(totals[1] / totals[0])
    else:
        point[0] = -_UNSEEN_SCORE if totals[1] > 0 else _UNSEEN_SCORE


@inner
def _predict(folds: Folds, fold: int, loss: Loss, held_out: HeldOut) -> None:
    scores = loss.chances
    n_classes, n_outputs = len(scores), held_out.outputs.shape[1]
    for number in range(loss.tiles.n_tiles):
        is_scored = False
        for place in range(rows_in(loss.tiles, number)):
            row = number * TILE_ROWS + place
            if folds.folds[row] != fold:
                continue
            if not is_scored:
                score_tile(loss, number)
                is_scored = True
            for output in range(n_outputs):
                held_out.outputs[row, output] = scores[n_classes - n_outputs + output, place]
            if n_outputs:
                continue
            best = 0
            for label in range(n_classes):
                best = label if scores[label, place] > scores[best, place] else best
            held_out.predictions[row] = best


@kernel
def _cross_validate(folds: Folds, loss: Loss, solver: Solver, C: float, halt: np.ndarray, held_out: HeldOut) -> int:
    """Returns the candidate's status, and leaves the last fold's solution in `solver.point`."""
    n_classes = len(loss.class_totals)
    status = SOUND
    n_seen_before = 0
    for fold in range(folds.n_folds):
        if is_halted(halt):
            return PENDING
        n_seen, whole = _weigh_rows(folds, fold, loss)
        # scikit-learn gives two classes one output. Two outputs would split it, and so halve its penalty.
        penalty = 2 / C if n_seen == 2 < n_classes else 1 / C
        for column in range(len(loss.tiles.scales)):
            loss.penalties[column + 1] = penalty * np.float64(loss.tiles.scales[column]) ** 2
        can_forget = _FORGETTING * penalty > FINEST_TOLERANCE * whole
        starts_afresh = not (can_forget and n_seen == n_seen_before == n_classes)
        if starts_afresh:
            _start_afresh(loss, solver.point)
        if n_seen > 1:
            if starts_afresh:
                renew_hessian(loss, solver)
            outcome = minimise(loss, solver, _FORGETTING * penalty, halt)
            if outcome == PENDING:
                return PENDING
            status = max(status, outcome)
        move_to(loss, solver.point)
        _predict(folds, fold, loss, held_out)
        n_seen_before = n_seen
    return status


def _design_of(data: FoldedRows) -> Design:
    return Design.of(data.rows.matrix)


def _folds_of(rows: Rows, balanced: bool) -> Folds:
    """In one set of types, so that the kernel is compiled once."""
    labels, folds = np.ascontiguousarray(rows.labels, np.int64), np.ascontiguousarray(rows.folds, np.int64)
    return Folds(labels, np.ascontiguousarray(rows.weights, float), folds, rows.n_folds, rows.ordered, balanced)


def worker(data: FoldedRows) -> Worker:
    design = data.derived(_design_of)
    folds = _folds_of(data.rows, data.balanced)

    def work(batch: Batch, columns: dict[str, np.ndarray]) -> None:
        with one_blas_thread():
            for candidate in untaken_candidates(batch):
                if batch.halt[0]:
                    return
                own = design.using(data.columns_of(batch.masks[candidate])).narrowed()
                loss = Loss.of(own, folds.labels, data.rows.n_classes)
                held_out = HeldOut(batch.predictions[candidate], batch.outputs[candidate])
                C = columns["C"][candidate]
                batch.status[candidate] = _cross_validate(folds, loss, Solver.of(loss), C, batch.halt, held_out)

    return work


def solve(data: FoldedRows, design: Design, C: float, control: Control) -> np.ndarray:
    """(outputs, 1 + columns): the intercepts and the coefficients of the centred columns."""
    all_train = data.rows._replace(folds=np.full(data.n_rows, TRAIN_ONLY), n_folds=1)
    folds = _folds_of(all_train, data.balanced)
    loss = Loss.of(design, folds.labels, data.rows.n_classes)
    solver = Solver.of(loss)
    no_rows = HeldOut(np.empty(0, np.int32), np.empty((0, 0), np.float32))
    _cross_validate(folds, loss, solver, C, control.halt, no_rows)
    control.check()
    return solver.point.reshape(loss.coefficients.shape) * np.append(1, loss.tiles.scales)
