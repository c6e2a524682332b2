import numpy as np

from swarmsift.tables.tasks import Regression

from .row_means import MeanLoss


class Mae(MeanLoss):
    """The mean absolute error, in the target's unit. Guessing is to predict the median."""

    name = "mae"
    title = "MAE"
    task = Regression.name
    needs = "values"

    def row_losses(self, task: Regression, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return np.abs(outputs - truth)

    def unit(self, task: Regression, truth: np.ndarray, weights: np.ndarray) -> float:
        median = np.quantile(truth, 0.5, weights=weights, method="inverted_cdf")
        return float(np.average(np.abs(truth - median), weights=weights)) or 1.0
