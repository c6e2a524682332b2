"""The steps that begin a candidate's fits, for classes and for numbers alike."""

import numpy as np

from swarmsift.compiled import inline
from swarmsift.models.batch import Batch, Rows
from swarmsift.models.kernels.distances import LINEAR, pack, padded, selected_columns

from . import gram
from .memory import Classes, Fit, Workspace
from .row_cache import RowCache, clear

_FLOAT32_ERROR = 3e-8  # 2^-25: the rounding of a float32 just under 1


@inline
def _shift_and_error(rows: Rows, columns: np.ndarray, gamma: float) -> tuple[np.float32, float]:
    """The shift that keeps most digits of the kernel values, and the rounding error that they are left with."""
    variance = 0.0
    for column in columns:
        variance += rows.variances[column]
    if gamma == LINEAR:
        return np.float32(0), _FLOAT32_ERROR * variance
    mean_exponent = 2 * gamma * variance  # two rows' mean squared distance is twice the variance
    shift = np.float32(1 if mean_exponent < 1 else 0)
    return shift, _FLOAT32_ERROR * min(mean_exponent, 1)


@inline
def start_fit(
    rows: Rows, classes: Classes, batch: Batch, work: Workspace, candidate: int, C: float, gamma: float
) -> Fit:
    """The candidate in all folds, with its whole kernel matrix if that is worth computing.

    A `kernel` must not call it directly: it would release the arrays of the result, which no one has counted.
    """
    size = len(rows.labels)
    dims = selected_columns(batch.masks[candidate], rows.offsets, work.columns)
    columns = work.columns[:dims]
    shift, kernel_error = _shift_and_error(rows, columns, gamma)
    kernel_matrix = work.gram[:0]
    if gram.worth_computing(size, dims, rows.n_classes, len(work.gram)):
        pack(rows.matrix, columns, classes.rows, work.packed)
        gram.compute(work.packed, size, dims, np.float32(gamma), shift, work.cache_values, work.gram)
        kernel_matrix = work.gram
    return Fit(candidate, columns, C, np.float32(gamma), shift, kernel_error, kernel_matrix, 0, rows.n_folds)


@inline
def in_folds(fit: Fit, first: int, end: int) -> Fit:
    """The same candidate, in the folds `first` up to `end`."""
    return Fit(fit.candidate, fit.columns, fit.C, fit.gamma, fit.shift, fit.kernel_error, fit.gram, first, end)


@inline
def start_cache(
    rows: Rows, work: Workspace, fit: Fit, members: np.ndarray, first_start: int, first_size: int, second_start: int
) -> RowCache:
    """For a problem of the rows `members`, which are two ranges of the rows in their order by class."""
    if len(fit.gram) == 0:
        pack(rows.matrix, fit.columns, members, work.packed)
    is_whole_gram = len(fit.gram) > 0 and len(members) == len(rows.labels)
    cache = RowCache(
        packed=work.packed,
        size=len(members),
        dims=len(fit.columns),
        gamma=fit.gamma,
        shift=fit.shift,
        values=fit.gram if is_whole_gram else work.cache_values,
        start=work.cache_start,
        owner=work.cache_owner,
        counters=work.cache_counters,
        gram=fit.gram,
        gram_stride=padded(len(rows.labels)),
        first_start=first_start,
        first_size=first_size,
        second_start=second_start,
    )
    clear(cache)
    if is_whole_gram:  # its rows need no copying
        for row in range(cache.size):
            cache.start[row] = row * cache.gram_stride
    return cache
