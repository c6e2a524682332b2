"""Turns the duels of an SVM into predictions, as libsvm votes."""

import numpy as np

from swarmsift.compiled import inner
from swarmsift.models.batch import Batch, Rows
from swarmsift.models.kernels.distances import pack, padded, similarity, to_one_row
from swarmsift.models.kernels.lanes import WIDTH, fetch_add, load, multiply_add, peek, store

from .memory import SUPPORT_AT_ONCE, Classes, Fit, Workspace


@inner
def _vote(
    rows: Rows,
    classes: Classes,
    batch: Batch,
    work: Workspace,
    fit: Fit,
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
    for first in range(0, len(support), SUPPORT_AT_ONCE):
        some = support[first : first + SUPPORT_AT_ONCE]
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
def decide(rows: Rows, classes: Classes, batch: Batch, work: Workspace, fit: Fit, fold: int) -> None:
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
