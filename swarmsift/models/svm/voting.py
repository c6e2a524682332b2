"""Labels or scores the held-out rows of a fold as scikit-learn does: each class pair casts one vote."""

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.batch import Batch, Rows
from swarmsift.models.kernels.arrays import peek
from swarmsift.models.kernels.distances import pack, padded, similarity, to_one_row
from swarmsift.models.kernels.lanes import (
    WIDTH,
    Lanes,
    absolute,
    if_less,
    in_lane,
    load,
    maximum,
    multiply_add,
    splat,
    store,
)
from swarmsift.models.kernels.signals import is_halted

from .memory import SUPPORT_AT_ONCE, Classes, Fit, Workspace


@inline
def _kernel_values(classes: Classes, work: Workspace, fit: Fit, support: np.ndarray, first: int, stop: int) -> None:
    """Fill `work.query_kernel` for the support vectors `first` up to `stop`."""
    for vector in range(first, stop):
        cell = (vector - first) * WIDTH
        if len(fit.gram) > 0:
            position = classes.positions[support[vector]]
            for lane in range(WIDTH):
                work.query_kernel[np.uint64(cell + lane)] = peek(fit.gram, peek(work.query_starts, lane) + position)
        else:
            squared = to_one_row(work.packed_queries, 0, work.packed, vector, len(fit.columns))
            store(work.query_kernel, cell, similarity(squared, fit.gamma, fit.shift))


@inner
def _sum_over_support(
    rows: Rows, classes: Classes, work: Workspace, fit: Fit, fold: int, queries: np.ndarray, support: np.ndarray
) -> None:
    """Fill `work.sums` for up to 16 query rows. Without a Gram matrix, `support` must be in `work.packed`."""
    n_classes = rows.n_classes
    coefficients = work.coefficients[fold - fit.first_fold]
    if len(fit.gram) > 0:
        for lane in range(WIDTH):
            query = queries[min(lane, len(queries) - 1)]
            work.query_starts[lane] = classes.positions[query] * padded(len(rows.labels))
    else:
        pack(rows.matrix, fit.columns, queries, work.packed_queries)
    for pair in range(n_classes * n_classes):
        store(work.sums, pair * WIDTH, 0)
    for first in range(0, len(support), SUPPORT_AT_ONCE):
        stop = min(first + SUPPORT_AT_ONCE, len(support))
        _kernel_values(classes, work, fit, support, first, stop)
        for vector in range(first, stop):
            row = support[vector]
            kernel_values = load(work.query_kernel, (vector - first) * WIDTH)
            own_sums = rows.labels[row] * n_classes * WIDTH
            for other in range(n_classes):
                cell = own_sums + other * WIDTH
                store(work.sums, cell, multiply_add(kernel_values, coefficients[row, other], load(work.sums, cell)))


@inline
def _add(by_class: np.ndarray, label: int, amounts: Lanes) -> None:
    store(by_class, label * WIDTH, load(by_class, label * WIDTH) + amounts)


@inner
def _count_votes(work: Workspace, intercepts: np.ndarray, n_classes: int) -> None:
    """Fill `work.votes` and `work.leads` for the queries in `work.sums`."""
    for a in range(n_classes):
        store(work.votes, a * WIDTH, 0)
        store(work.leads, a * WIDTH, 0)
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            from_a = load(work.sums, (a * n_classes + b) * WIDTH)
            from_b = load(work.sums, (b * n_classes + a) * WIDTH)
            decision_value = from_a + from_b + intercepts[a, b]
            a_wins = if_less(0, decision_value, 1, 0)
            _add(work.votes, a, a_wins)
            _add(work.votes, b, 1 - a_wins)
            _add(work.leads, a, decision_value)
            _add(work.leads, b, decision_value * -1)


@inline
def _write_labels(work: Workspace, queries: np.ndarray, n_classes: int, out: np.ndarray) -> None:
    """The class that won most pairs. A tie goes to the first."""
    winners = most_votes = splat(0)
    for a in range(n_classes):
        votes = load(work.votes, a * WIDTH)
        winners = if_less(most_votes, votes, a, winners)
        most_votes = maximum(votes, most_votes)
    for lane in range(len(queries)):
        out[queries[lane]] = in_lane(winners, lane)


@inline
def _write_scores(work: Workspace, queries: np.ndarray, n_classes: int, out: np.ndarray) -> None:
    """scikit-learn's decision function."""
    first_scored = n_classes - out.shape[1]  # of two classes, only the second has a score
    for a in range(first_scored, n_classes):
        lead = load(work.leads, a * WIDTH)
        squeezed = lead / ((absolute(lead) + 1) * 3)  # within a third of a vote, so it only breaks ties
        scores = lead if n_classes == 2 else load(work.votes, a * WIDTH) + squeezed
        for lane in range(len(queries)):
            out[queries[lane], a - first_scored] = in_lane(scores, lane)


@inline
def _answer_from_margin(rows: Rows, batch: Batch, candidate: int, row: int, margin: float) -> bool:
    """Whether the margin settles the row's answer, which is then written.

    It does if there are two classes, and for a label also if the row's class won all its pairs.
    """
    label = rows.labels[row]
    if label == rows.n_classes:  # a row with no label took part in no pair
        return False
    if batch.outputs.shape[2] > 0:
        if rows.n_classes == 2:
            batch.outputs[candidate, row, 0] = margin if label == 1 else -margin
        return rows.n_classes == 2
    if margin > 0:
        batch.predictions[candidate, row] = label
    elif rows.n_classes == 2:
        batch.predictions[candidate, row] = 1 if margin == 0 else 1 - label  # libsvm gives a tie to the second
    return margin > 0 or rows.n_classes == 2


@inline
def _list_support(classes: Classes, coefficients: np.ndarray, out: np.ndarray) -> int:
    """List the rows that are a support vector in any pair, and count them."""
    count = 0
    for row in classes.rows:
        is_support = False
        for other in range(coefficients.shape[1]):
            is_support |= coefficients[row, other] != 0
        out[count] = row  # stays only if the count advances
        count += is_support
    return count


@inner
def predict_fold(rows: Rows, classes: Classes, batch: Batch, work: Workspace, fit: Fit, fold: int) -> None:
    """Write the candidate's labels or scores for one fold, once all its class pairs are trained."""
    undecided = 0
    for row in range(len(rows.labels)):
        if rows.folds[row] == fold and not _answer_from_margin(rows, batch, fit.candidate, row, work.margins[row]):
            work.undecided[undecided] = row
            undecided += 1
    if undecided == 0:
        return
    intercepts = work.intercepts[fold - fit.first_fold]
    support_size = _list_support(classes, work.coefficients[fold - fit.first_fold], work.members)
    support = work.members[:support_size]
    if len(fit.gram) == 0:
        pack(rows.matrix, fit.columns, support, work.packed)
    for first in range(0, undecided, WIDTH):
        if is_halted(batch.halt):
            return
        queries = work.undecided[first : min(first + WIDTH, undecided)]
        _sum_over_support(rows, classes, work, fit, fold, queries, support)
        _count_votes(work, intercepts, rows.n_classes)
        if batch.outputs.shape[2] > 0:
            _write_scores(work, queries, rows.n_classes, batch.outputs[fit.candidate])
        else:
            _write_labels(work, queries, rows.n_classes, batch.predictions[fit.candidate])
