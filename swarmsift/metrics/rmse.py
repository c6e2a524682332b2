import numpy as np

from swarmsift.tables.tasks import Regression

from .row_means import SquaredError


class Rmse(SquaredError):
    """The root of the mean squared error, in the target's unit."""

    name = "rmse"
    title = "RMSE"

    def value(self, task: Regression, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.sqrt(super().value(task, truth, outputs, weights))

    def unit(self, task: Regression, truth: np.ndarray, weights: np.ndarray) -> float:
        return super().unit(task, truth, weights) ** 0.5
