"""Weighted means of rows. Those of BLAS would round differently with the size of a batch."""

import numpy as np

from swarmsift.compiled import kernel, summing


@summing
def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    total = weight = 0.0
    for row in range(len(values)):
        total += values[row] * weights[row]
        weight += weights[row]
    return total / weight if weight > 0 else 0.0


@kernel
def fill_means(values: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """One for each case. A single row of `values` or `weights` serves every case."""
    for case in range(len(out)):
        out[case] = _mean(values[min(case, len(values) - 1)], weights[min(case, len(weights) - 1)])
