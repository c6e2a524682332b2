"""What a penalised linear fit would lose without each feature: the Wald statistic over the feature's columns.

For ridge this is exactly the rise in the penalised sum of squares when the rest are fitted again.
"""

from typing import NamedTuple

import numpy as np

_LEAST_SHRINKAGE = 1e-12


class Fit(NamedTuple):
    columns: np.ndarray  # (columns, rows)
    coefficients: np.ndarray  # (outputs, columns)
    penalty: float
    curvatures: np.ndarray  # of each row's loss
    noise: float  # the statistic that a useless column gets on average, for each free output, without a penalty
    n_free_outputs: int


def _whitened(fit: Fit) -> tuple[np.ndarray, bool]:
    """A matrix R with a row for each column, and whether it is of the dual form.

    The penalty times the inverse Hessian, the shrinkage, is RR' in the primal form and I - RR' in the dual.
    """
    from scipy.linalg import solve_triangular

    means = fit.columns @ fit.curvatures / fit.curvatures.sum()
    weighted = (fit.columns - means[:, None]) * np.sqrt(fit.curvatures / fit.penalty)
    is_dual = len(weighted) > weighted.shape[1]
    products = weighted.T @ weighted if is_dual else weighted @ weighted.T
    identity = np.eye(len(products))
    factor = np.linalg.cholesky(products + identity)
    return solve_triangular(factor, weighted.T if is_dual else identity, lower=True).T, is_dual


def _as_of_one_column(statistic: float, freedoms: np.ndarray, fit: Fit) -> float:
    """Less the head start that chance gives to several columns over one.

    By chance the statistic is a sum of chi-squares weighted by `freedoms`, which is close to a multiple of one
    chi-square (Satterthwaite 1946). The root of that has much the same spread for any degrees of freedom k, around
    the root of k - 1/2 (Fisher 1925).
    """
    if freedoms.sum() <= _LEAST_SHRINKAGE:
        return 0.0
    multiple = np.square(freedoms).sum() / freedoms.sum()
    degrees = fit.n_free_outputs * freedoms.sum() / multiple
    head_start = np.sqrt(fit.noise * multiple) * (np.sqrt(degrees - 0.5) - np.sqrt(fit.n_free_outputs - 0.5))
    return max(np.sqrt(statistic) - head_start, 0) ** 2


def wald_statistics(fit: Fit, widths: np.ndarray) -> np.ndarray:
    """For features that own so many of the columns each, in turn."""
    root, is_dual = _whitened(fit)
    lengths = np.square(root).sum(axis=1)
    shrinkages = np.maximum(1 - lengths if is_dual else lengths, _LEAST_SHRINKAGE)
    starts = widths.cumsum() - widths
    statistics = (fit.penalty * np.square(fit.coefficients).sum(axis=0) / shrinkages)[starts]
    for feature in np.flatnonzero(widths > 1):
        own = slice(starts[feature], starts[feature] + widths[feature])
        axes, singular_values, _ = np.linalg.svd(root[own], full_matrices=False)
        lengths = np.square(singular_values)
        shrinkages = np.clip(1 - lengths if is_dual else lengths, _LEAST_SHRINKAGE, 1)
        statistic = fit.penalty * (np.square(fit.coefficients[:, own] @ axes) / shrinkages).sum()
        statistics[feature] = _as_of_one_column(statistic, 1 - shrinkages, fit)
    return statistics
