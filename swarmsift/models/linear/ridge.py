"""Ridge regression from cross-products, of which a candidate picks its own and solves them once a fold.

The cross-products are weighted, and are those of a constant, the centred columns and the target, in that order.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from swarmsift.compiled import inner, kernel
from swarmsift.control import Control
from swarmsift.models.batch import SOUND, Batch
from swarmsift.models.contract import Worker
from swarmsift.models.estimators import untaken_candidates
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.arrays import peek
from swarmsift.models.kernels.distances import selected_columns
from swarmsift.models.kernels.signals import is_halted, take_ticket
from swarmsift.models.pipeline import one_blas_thread

from .algebra import factorise, solve_lower, solve_upper
from .design import Design

_RESOLUTION = 1e-14  # of float64 cross-products
_MOST_PRODUCTS = 8_000_000  # kept at once: 64 MB
_ROWS_AT_ONCE = 4096
_LEAST_FREEDOM = 1e-8  # one less a row's leverage; the shortcut for leaving one out divides by it


class Problem(NamedTuple):
    design: Design
    targets: np.ndarray
    weights: np.ndarray

    def weighted(self, rows: slice) -> np.ndarray:
        """The constant, the columns and the target, each times the root of the row's weight."""
        targets = self.targets[rows]
        values = np.vstack([np.ones(len(targets)), self.design.centred(rows), targets])
        values *= np.sqrt(self.weights[rows])
        return values

    def products(self, start: int, stop: int) -> np.ndarray:
        """Over those rows."""
        size = len(self.design.columns) + 2
        products = np.zeros((size, size))
        for first in range(start, stop, _ROWS_AT_ONCE):
            values = self.weighted(slice(first, min(first + _ROWS_AT_ONCE, stop)))
            products += values @ values.T
        return products


class Folds(NamedTuple):
    """Some consecutive folds, with the rows sorted by fold."""

    rows: np.ndarray  # the number that each sorted row had
    edges: np.ndarray  # fold f holds out the sorted rows edges[f]:edges[f + 1]
    products: np.ndarray  # of each fold's training rows


@inner
def _solve(
    products: np.ndarray, columns: np.ndarray, alpha: float, factor: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """Write the intercept, then the coefficients of `columns`. `factor` is scratch, and `starts` is zeros."""
    stride = len(products)
    factor[0, 0] = products[0, 0]
    out[0] = products[0, stride - 1]
    for row in range(1, len(columns) + 1):
        source = (columns[row - 1] + 1) * stride
        factor[row, 0] = peek(products, source)
        for at in range(row):
            factor[np.uint64(row), np.uint64(at + 1)] = peek(products, source + peek(columns, at) + 1)
        factor[row, row] += alpha
        out[row] = peek(products, source + stride - 1)
    size = len(columns) + 1
    factorise(factor, starts, size, _RESOLUTION)
    solve_lower(factor, starts, size, out)
    solve_upper(factor, starts, size, out)


@inner
def _predict(design: Design, columns: np.ndarray, solution: np.ndarray, first: int, out: np.ndarray) -> None:
    """For as many rows from `first` on as `out` holds."""
    for row in range(len(out)):
        out[row] = solution[0]
    for at in range(len(columns)):
        column = design.columns[columns[at]]
        source = column * design.matrix.shape[1] + first
        centre = np.float64(design.centres[column])
        coefficient = solution[at + 1]
        for row in range(len(out)):
            out[row] += coefficient * (peek(design.matrix, source + row) - centre)


class Workspace(NamedTuple):
    columns: np.ndarray  # positions among the design's
    factor: np.ndarray
    starts: np.ndarray
    solution: np.ndarray
    predicted: np.ndarray

    @classmethod
    def of(cls, n_columns: int, n_rows: int) -> Self:
        size = n_columns + 1
        factor = np.empty((size, size))
        return cls(np.arange(n_columns), factor, np.zeros(size, np.int64), np.empty(size), np.empty(n_rows))


@kernel
def _fit(products: np.ndarray, alpha: float, work: Workspace) -> None:
    _solve(products, work.columns, alpha, work.factor, work.starts, work.solution)


@kernel
def _predict_folds(
    design: Design, folds: Folds, n_columns: int, alpha: float, work: Workspace, halt: np.ndarray, out: np.ndarray
) -> bool:
    """With the first `n_columns` of `work.columns`. Returns whether it finished."""
    columns = work.columns[:n_columns]
    for fold in range(len(folds.products)):
        if is_halted(halt):
            return False
        first, stop = folds.edges[fold], folds.edges[fold + 1]
        _solve(folds.products[fold], columns, alpha, work.factor, work.starts, work.solution)
        _predict(design, columns, work.solution, first, work.predicted[: stop - first])
        for row in range(stop - first):
            out[np.uint64(peek(folds.rows, first + row)), 0] = work.predicted[row]
    return True


@kernel
def _predict_batch(
    design: Design, folds: Folds, offsets: np.ndarray, batch: Batch, alphas: np.ndarray, work: Workspace
) -> None:
    while True:
        candidate = take_ticket(batch.ticket)
        if candidate >= len(batch.masks):
            return
        n_columns = selected_columns(batch.masks[candidate], offsets, work.columns)
        if not _predict_folds(design, folds, n_columns, alphas[candidate], work, batch.halt, batch.outputs[candidate]):
            return
        batch.status[candidate] = SOUND


def _folds_at_once(problem: Problem) -> int:
    return max(_MOST_PRODUCTS // (len(problem.design.columns) + 2) ** 2, 1)


class CrossValidation:
    """What all candidates and threads share."""

    def __init__(self, data: FoldedRows) -> None:
        rows = data.rows
        self.ordered = rows.ordered
        self.order = np.argsort(rows.folds, kind="stable")
        self.edges = np.searchsorted(rows.folds[self.order], np.arange(rows.n_folds + 1))
        self.leaves_one_out = not rows.ordered and np.diff(self.edges).max() == 1
        design = Design.of(rows.matrix.take(self.order, axis=1))
        self.problem = Problem(design, rows.targets[self.order], rows.weights[self.order])
        self.shared: Folds | None = None
        half_is_wide = len(rows.matrix) > 2 * data.n_rows
        if rows.n_folds * len(rows.matrix) ** 2 <= _MOST_PRODUCTS and not half_is_wide and not self.leaves_one_out:
            with one_blas_thread():
                self.shared = self._folds(self.problem, self.edges)

    def _folds(self, problem: Problem, edges: np.ndarray) -> Folds:
        """A fold adds up the rows before and after it. Taking its own from the total would lose digits."""
        own = [problem.products(start, stop) for start, stop in pairwise(edges)]
        training = np.empty((len(own), *own[0].shape))
        running = problem.products(0, edges[0])
        for fold in range(len(own)):
            training[fold] = running
            running += own[fold]
        if not self.ordered:
            running = problem.products(edges[-1], len(self.order))
            for fold in reversed(range(len(own))):
                training[fold] += running
                running += own[fold]
        return Folds(self.order, edges, training)

    def _groups_of_folds(self, problem: Problem) -> Iterator[Folds]:
        step = _folds_at_once(problem)
        for first in range(0, len(self.edges) - 1, step):
            yield self._folds(problem, self.edges[first : first + step + 1])

    def _leave_one_out(self, problem: Problem, alpha: float, out: np.ndarray) -> bool:
        """From one fit: a row's error grows by 1 / (1 - its leverage). Returns whether that was accurate."""
        from scipy.linalg import solve_triangular

        work = Workspace.of(len(problem.design.columns), 0)
        values = problem.weighted(slice(None))
        _fit(values @ values.T, alpha, work)
        np.fill_diagonal(work.factor, 1 / work.factor.diagonal())
        whitened = solve_triangular(work.factor, values[:-1], lower=True, check_finite=False)
        held = slice(self.edges[0], None)
        freedom = 1 - np.square(whitened[:, held]).sum(axis=0)
        if freedom.min() < _LEAST_FREEDOM:
            return False
        errors = (values[-1] - work.solution @ values[:-1]) / np.sqrt(problem.weights)
        out[self.order[held], 0] = problem.targets[held] - errors[held] / freedom
        return True

    def predict_alone(self, is_used: np.ndarray, alpha: float, halt: np.ndarray, out: np.ndarray) -> bool:
        """One candidate, from cross-products of its own. Returns whether it finished."""
        design = self.problem.design.using(is_used).narrowed()
        problem = self.problem._replace(design=design)
        if self.leaves_one_out and self._leave_one_out(problem, alpha, out):
            return True
        n_columns = len(design.columns)
        work = Workspace.of(n_columns, len(out))
        groups = self._groups_of_folds(problem)
        return all(_predict_folds(design, folds, n_columns, alpha, work, halt, out) for folds in groups)


def worker(data: FoldedRows) -> Worker:
    validation = data.derived(CrossValidation)
    design = validation.problem.design

    def work_alone(batch: Batch, columns: dict[str, np.ndarray]) -> None:
        with one_blas_thread():
            for candidate in untaken_candidates(batch):
                is_used, alpha = data.columns_of(batch.masks[candidate]), columns["alpha"][candidate]
                if batch.halt[0] or not validation.predict_alone(is_used, alpha, batch.halt, batch.outputs[candidate]):
                    return
                batch.status[candidate] = SOUND

    if validation.shared is None:
        return work_alone
    workspace = Workspace.of(len(design.columns), data.n_rows)

    def work_on_shared(batch: Batch, columns: dict[str, np.ndarray]) -> None:
        _predict_batch(design, validation.shared, data.rows.offsets, batch, columns["alpha"], workspace)

    return work_on_shared


def solve(data: FoldedRows, design: Design, alpha: float, control: Control) -> np.ndarray:
    """(1, 1 + columns): the intercept and the coefficients of the centred columns, for the standardised target."""
    work = Workspace.of(len(design.columns), 0)
    _fit(Problem(design, data.rows.targets, data.rows.weights).products(0, data.n_rows), alpha, work)
    control.check()
    return work.solution[None]
