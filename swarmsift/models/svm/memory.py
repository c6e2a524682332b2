"""What the SVM kernel works in. It is all allocated here, since compiled code cannot."""

from typing import NamedTuple

import numpy as np

from swarmsift.models.batch import Rows
from swarmsift.models.kernels.lanes import WIDTH
from swarmsift.threads import Scratch

from . import gram
from .pivoting import Basis, empty_basis
from .row_cache import MIN_SLOTS
from .smo import Dual, empty_dual

_MAX_COEFFICIENTS = 8_000_000  # 32 MB; with more, as in leave-one-out, the folds are trained some at a time
_LARGEST_ROW_SHARE = 1 / 300  # of a metric, for a few changed votes to move it by less than 0.01
SUPPORT_AT_ONCE = 64  # their kernel values with 16 queries take 4 kB, and stay in the first-level cache


class Classes(NamedTuple):
    """The rows arranged by class, which all threads and candidates share."""

    rows: np.ndarray  # row numbers, sorted by class
    positions: np.ndarray  # (rows,) where each is in that order
    starts: np.ndarray  # (classes + 1,) where each class starts in it
    weights: np.ndarray  # (folds, classes) the factor on C; 0 when the fold does not train on the class
    has_row_weights: bool
    may_stop_early: bool  # where only labels are wanted


class Workspace(NamedTuple):
    """One thread's memory."""

    columns: np.ndarray  # the candidate's matrix columns
    members: np.ndarray  # row numbers: of a class pair in training, of the support vectors in voting
    packed: np.ndarray  # the values of those rows
    gram: np.ndarray  # room for the whole kernel matrix, or empty

    # Training.
    cache_values: np.ndarray  # these four back the `RowCache`
    cache_start: np.ndarray
    cache_owner: np.ndarray
    cache_counters: np.ndarray
    dual: Dual
    basis: Basis

    # The trained models.
    coefficients: np.ndarray  # (folds at a time, rows, opposing class) signed multipliers
    intercepts: np.ndarray  # (folds at a time, class, later class)
    margins: np.ndarray  # float32 (rows,): by how much a held-out row's true class leads

    # Voting, on 16 query rows at a time.
    undecided: np.ndarray  # the rows that need a vote
    packed_queries: np.ndarray
    query_starts: np.ndarray  # (WIDTH,) where each query's row starts in `gram`
    query_kernel: np.ndarray  # flat (SUPPORT_AT_ONCE, WIDTH)
    sums: np.ndarray  # flat (class, opposing class, WIDTH): what the class adds to the pair's decision values
    votes: np.ndarray  # flat (classes, WIDTH)
    leads: np.ndarray  # flat (classes, WIDTH): the sum of the class's decision values against the others


class Fit(NamedTuple):
    """One candidate, in the folds `first_fold` up to `end_fold`."""

    candidate: int
    columns: np.ndarray
    C: float
    gamma: np.float32
    shift: np.float32  # see `similarity`
    kernel_error: float  # the typical rounding error of a kernel value
    gram: np.ndarray  # the kernel matrix, with rows sorted by class; empty if it was not worth computing
    first_fold: int
    end_fold: int


def _may_stop_early(rows: Rows) -> bool:
    """A pair's fit watches only its own rows' decisions, so stopping early may change its vote on another row."""
    held_out = rows.folds >= 0
    if not held_out.any() or rows.labels.max() == rows.n_classes:
        return False
    labels, weights = rows.labels[held_out], rows.weights[held_out]
    shares_of_balanced_accuracy = weights / np.bincount(labels, weights)[labels] / rows.n_classes
    return rows.n_classes == 2 or bool(shares_of_balanced_accuracy.max() <= _LARGEST_ROW_SHARE)


def class_layout(rows: Rows, balanced: bool) -> Classes:
    """With `balanced`, each class weighs the same in a fold, as with scikit-learn's `class_weight="balanced"`."""
    # Line 0 weighs the rows that no fold holds out. The last column, for rows with no label, is dropped.
    width = rows.n_classes + 1
    cells = np.bincount((rows.folds + 1) * width + rows.labels, rows.weights, (rows.n_folds + 1) * width)
    by_fold = cells.reshape(-1, width)[:, :-1]
    totals = by_fold.cumsum(axis=0)[:-1] if rows.ordered else by_fold.sum(axis=0) - by_fold[1:]
    is_trained = totals > 0
    weights = is_trained.astype(float)
    if balanced:
        mean_total = totals.sum(axis=1) / is_trained.sum(axis=1)
        np.divide(mean_total[:, None], totals, out=weights, where=is_trained)
    order = np.argsort(rows.labels, kind="stable")
    starts = np.searchsorted(rows.labels[order], np.arange(width))
    has_row_weights = bool(np.ptp(rows.weights))
    return Classes(order, np.argsort(order), starts, weights, has_row_weights, _may_stop_early(rows))


def workspace(rows: Rows, scratch: Scratch, cache_cells: int) -> Workspace:
    """Memory for any candidate on `rows`, with about `cache_cells` cached kernel values at most."""
    n_classes = rows.n_classes
    n_columns = len(rows.matrix)
    size = len(rows.labels) + WIDTH  # the last block may run past the last row
    class_sizes = np.bincount(rows.labels)[:n_classes]
    largest_pair = int(np.sort(class_sizes)[-2:].sum()) + WIDTH
    pair_size = largest_pair if n_classes > 1 else size  # a regression is one problem, of all rows
    cache_cells = min(pair_size * pair_size, cache_cells)
    cache_cells = max(cache_cells, MIN_SLOTS * pair_size, size)  # `gram.compute` borrows `size` of them
    all_labelled = rows.labels.max() < n_classes
    gram_cells = size**2 + WIDTH if size <= gram.MOST_ROWS and all_labelled else 0
    folds_at_a_time = min(rows.n_folds, max(1, _MAX_COEFFICIENTS // (size * n_classes)))
    return Workspace(
        columns=np.empty(n_columns, np.int64),
        members=np.empty(size, np.int64),
        packed=scratch("packed", size * n_columns),
        gram=scratch("gram", gram_cells),
        cache_values=scratch("kernel", cache_cells),
        cache_start=np.empty(size, np.int64),
        cache_owner=np.empty(size, np.int64),
        cache_counters=np.zeros(2, np.int64),
        dual=empty_dual(size, scratch),
        basis=empty_basis(pair_size, scratch),
        coefficients=np.zeros((folds_at_a_time, size, n_classes), np.float32),
        intercepts=np.zeros((folds_at_a_time, n_classes, n_classes)),
        margins=np.empty(len(rows.labels), np.float32),
        undecided=np.empty(size, np.int64),
        packed_queries=scratch("queries", WIDTH * n_columns),
        query_starts=np.empty(WIDTH, np.int64),
        query_kernel=np.empty(SUPPORT_AT_ONCE * WIDTH, np.float32),
        sums=np.empty(n_classes * n_classes * WIDTH, np.float32),
        votes=np.empty(n_classes * WIDTH, np.float32),
        leads=np.empty(n_classes * WIDTH, np.float32),
    )
