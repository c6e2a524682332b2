"""What the SVM kernel works in. It is all allocated here, since compiled code cannot."""

from typing import NamedTuple

import numpy as np

from swarmsift.models.batch import Rows
from swarmsift.models.kernels.lanes import WIDTH
from swarmsift.threads import Scratch

from . import gram
from .pivoting import Basis, empty_basis
from .row_cache import MIN_SLOTS
from .smo import Dual

_MODEL_CELLS = 8_000_000
SUPPORT_AT_ONCE = 64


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
        sums=np.empty((k * k + SUPPORT_AT_ONCE) * WIDTH, np.float32),
        votes=np.empty(k, np.int64),
    )


class Fit(NamedTuple):
    """One candidate, in some of the folds."""

    candidate: int
    columns: np.ndarray
    C: float
    gamma: np.float32
    shift: np.float32
    rounding: float  # of a kernel value
    gram: np.ndarray
    first_fold: int
    end_fold: int
