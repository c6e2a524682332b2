"""The bases of the metrics that follow from the mean of a loss for each row."""

from abc import abstractmethod
from typing import Any

import numpy as np

from swarmsift.tables.tasks import Regression

from .contract import Metric


def weighted_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each is (cases, rows), or has a single row that serves every case."""
    from .kernels.means import fill_means  # reading a result must not load Numba

    means = np.empty(max(len(values), len(weights)))
    fill_means(np.ascontiguousarray(values, float), np.ascontiguousarray(weights, float), means)
    return means


def weighted_variances(truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One for each weighting, and exactly 0 for a constant target."""
    centred = truth[None] - np.partition(truth, len(truth) // 2)[len(truth) // 2]
    return np.maximum(weighted_means(centred**2, weights) - weighted_means(centred, weights) ** 2, 0)


class MeanLoss(Metric):
    greater_is_better = False

    @abstractmethod
    def row_losses(self, task: Any, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """(candidates, rows). A perfect candidate has 0 throughout."""

    def value(self, task: Any, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weighted_means(self.row_losses(task, truth, outputs), weights)


class SquaredError(MeanLoss):
    """Its value is the mean squared error, and guessing is to predict the mean."""

    task = Regression.name
    needs = "values"

    def row_losses(self, task: Regression, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return (outputs - truth) ** 2

    def unit(self, task: Regression, truth: np.ndarray, weights: np.ndarray) -> float:
        return float(weighted_variances(truth, weights[None])[0]) or 1.0
