"""Labels or scores the held-out rows of a fold as scikit-learn does: each class pair casts one vote."""

import numpy as np

from swarmsift.compiled import inline, inner
from swarmsift.models.batch import Batch, Rows
from swarmsift.models.kernels.distances import pack, padded, similarity, to_one_row
from swarmsift.models.kernels.lanes import WIDTH, if_less, load, maximum, multiply_add, peek, store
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
def _most_voted(work: Workspace, intercepts: np.ndarray, n_classes: int, lane: int) -> int:
    """The class that wins most pairs for the query in that lane of `work.sums`. A tie goes to the first."""
    for a in range(n_classes):
        work.votes[a] = 0
    winner = 0
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            from_a = work.sums[(a * n_classes + b) * WIDTH + lane]
            from_b = work.sums[(b * n_classes + a) * WIDTH + lane]
            decision_value = intercepts[a, b] + from_a + from_b
            a_wins = decision_value > 0
            work.votes[a] += a_wins
            work.votes[b] += not a_wins
        if work.votes[a] > work.votes[winner]:
            winner = a
    return winner


@inner
def _score(work: Workspace, intercepts: np.ndarray, queries: np.ndarray, n_classes: int, out: np.ndarray) -> None:
    """Write scikit-learn's decision function of the queries in `work.sums` to their rows of `out`."""
    for a in range(n_classes):
        store(work.votes, a * WIDTH, 0)
        store(work.leads, a * WIDTH, 0)
    for a in range(n_classes):
        votes = load(work.votes, a * WIDTH)
        lead = load(work.leads, a * WIDTH)
        for b in range(a + 1, n_classes):
            from_a = load(work.sums, (a * n_classes + b) * WIDTH)
            from_b = load(work.sums, (b * n_classes + a) * WIDTH)
            decision_value = from_a + from_b + intercepts[a, b]
            votes = votes + if_less(0, decision_value, 1, 0)
            lead = lead + decision_value
            store(work.votes, b * WIDTH, load(work.votes, b * WIDTH) + if_less(0, decision_value, 0, 1))
            store(work.leads, b * WIDTH, load(work.leads, b * WIDTH) - decision_value)
        squeezed = lead / ((maximum(lead, lead * -1) + 1) * 3)  # within a third of a vote, so it only breaks ties
        store(work.leads, a * WIDTH, lead if n_classes == 2 else votes + squeezed)
    first_scored = n_classes - out.shape[1]  # of two classes, only the second has a score
    for lane in range(len(queries)):
        for a in range(first_scored, n_classes):
            out[queries[lane], a - first_scored] = peek(work.leads, a * WIDTH + lane)


@inline
def _score_from_margins(rows: Rows, batch: Batch, work: Workspace, candidate: int, fold: int) -> int:
    """With two classes, score the labelled rows. Lists the fold's others in `work.undecided`, and counts them."""
    undecided = 0
    for row in range(len(rows.labels)):
        if rows.folds[row] != fold:
            continue
        if rows.n_classes == 2 and rows.labels[row] < 2:
            margin = work.margins[row]
            batch.outputs[candidate, row, 0] = margin if rows.labels[row] == 1 else -margin
        else:
            work.undecided[undecided] = row
            undecided += 1
    return undecided


@inline
def _predict_from_margins(rows: Rows, batch: Batch, work: Workspace, candidate: int, fold: int) -> int:
    """Predict the rows that need no vote: those whose class won all its pairs, and all if there are two classes.

    Lists the fold's other rows in `work.undecided`, and counts them.
    """
    undecided = 0
    for row in range(len(rows.labels)):
        if rows.folds[row] != fold:
            continue
        label = rows.labels[row]
        margin = work.margins[row]
        has_margin = label < rows.n_classes  # a row with no label took part in no pair
        if has_margin and margin > 0:
            batch.predictions[candidate, row] = label
        elif has_margin and rows.n_classes == 2:
            batch.predictions[candidate, row] = 1 if margin == 0 else 1 - label  # libsvm gives a tie to the second
        else:
            work.undecided[undecided] = row
            undecided += 1
    return undecided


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
    wants_scores = batch.outputs.shape[2] > 0
    if wants_scores:
        undecided = _score_from_margins(rows, batch, work, fit.candidate, fold)
    else:
        undecided = _predict_from_margins(rows, batch, work, fit.candidate, fold)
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
        if wants_scores:
            _score(work, intercepts, queries, rows.n_classes, batch.outputs[fit.candidate])
            continue
        for lane in range(len(queries)):
            batch.predictions[fit.candidate, queries[lane]] = _most_voted(work, intercepts, rows.n_classes, lane)
