import numpy as np

from swarmsift.tables.tasks import Regression

from .counts import ratio
from .row_means import SquaredError, weighted_variances


class R2(SquaredError):
    """The share of the target's variance that is explained. Of a constant target: 1 without any error, else 0."""

    name = "r2"
    title = "R²"
    greater_is_better = True
    lowest = -np.inf

    def value(self, task: Regression, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        errors = super().value(task, truth, outputs, weights)
        variances = weighted_variances(truth, weights)
        return np.where(variances > 0, 1 - ratio(errors, variances), errors == 0)
