"""Ridge regression that sets its own penalty, by the marginal likelihood (MacKay 1992)."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

# Penalties are for each row.
_USUAL_PENALTY = 0.01
_MOST_PENALTY = 30
_PENALTY_STEP = 5.0
_LARGEST_SIDE = 600  # the work grows with the cube of the rows or the columns, whichever are fewer
_TINY = 1e-9


class Opinion(NamedTuple):
    """Of one quick model."""

    importances: np.ndarray  # (columns,)
    predictions: np.ndarray  # (held-out rows, outputs)


class Centred(NamedTuple):
    """Rows about their weighted means, each times the root of its weight."""

    design: np.ndarray  # (columns, rows)
    targets: np.ndarray  # (rows, outputs)
    centres: np.ndarray
    mean: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self:
        shares = (weights / weights.sum()).astype(columns.dtype)
        roots = np.sqrt(weights, dtype=columns.dtype)
        centres, mean = columns @ shares, shares @ targets
        design = columns - centres[:, None]
        design *= roots
        return cls(design, (targets - mean) * roots[:, None], centres, mean)

    def predict(self, columns: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return columns.T @ coefficients + (self.mean - self.centres @ coefficients)


def solve(
    design: np.ndarray, targets: np.ndarray, prior: np.ndarray, least_penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients c that minimise the squared error plus penalty * c' prior c, and the Hessian's Cholesky factor.

    The penalty is stepped up or down from the usual one for as long as the targets become likelier.
    """
    from scipy.linalg import cho_solve, solve_triangular

    n_columns, n_rows = design.shape
    squares, products = (design @ design.T).astype(float), (design @ targets).astype(float)
    total = np.square(targets).sum(dtype=float)

    @cache
    def fitted(steps: int) -> tuple[float, np.ndarray | None]:
        per_row = _USUAL_PENALTY * _PENALTY_STEP**steps
        if not least_penalty <= per_row <= _MOST_PENALTY:
            return np.inf, None
        try:
            factor = np.linalg.cholesky(squares + per_row * n_rows * prior)
        except np.linalg.LinAlgError:  # rounding outweighs so small a penalty
            return np.inf, None
        explained = np.square(solve_triangular(factor, products, lower=True, check_finite=False)).sum()
        complexity = 2 * np.log(factor.diagonal()).sum() - n_columns * np.log(per_row)
        return (n_rows - 1) * np.log(max(total - explained, _TINY * n_rows)) + complexity, factor

    steps = 0
    direction = -1 if fitted(-1)[0] < fitted(0)[0] else 1
    while fitted(steps + direction)[0] < fitted(steps)[0]:
        steps += direction
    factor = fitted(steps)[1]
    assert factor is not None
    return cho_solve((factor, True), products, check_finite=False), factor


def linear(numbers: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Opinion:
    """`numbers` is (columns, rows). The rows that have `targets` come first, shuffled.

    A column's importance is the rise in the penalised error if the others are fitted again without it.
    """
    from scipy.linalg import solve_triangular

    n_fitted = len(targets) if len(numbers) <= _LARGEST_SIDE else min(len(targets), _LARGEST_SIDE)
    centred = Centred.of(numbers[:, :n_fitted].astype(float), targets[:n_fitted], weights[:n_fitted])
    design = centred.design
    identity = np.eye(min(design.shape))
    if len(design) <= n_fitted:
        coefficients, factor = solve(design, centred.targets, identity, least_penalty=1e-7)
        variances = np.square(solve_triangular(factor, identity, lower=True, check_finite=False)).sum(axis=0)
    else:  # the rows span fewer directions than the columns, and then all coefficients are about equally unsure
        spanned = np.linalg.cholesky(design.T @ design + _TINY * design.size * identity).T
        in_the_span, _ = solve(spanned, centred.targets, identity, least_penalty=1e-4)
        coefficients, variances = design @ solve_triangular(spanned, in_the_span, check_finite=False), np.ones(1)
    importances = np.square(coefficients).sum(axis=1) / variances
    return Opinion(importances, centred.predict(numbers[:, len(targets) :], coefficients))
