"""A loss that sees how sure each prediction is: the log loss of calibrated probabilities, or a number's own error.

A metric of labels moves only when a row changes sides, so it cannot tell close candidates apart.
"""

from dataclasses import replace

import numpy as np

from swarmsift.metrics.calibration import self_calibrated
from swarmsift.metrics.log_loss import LogLoss
from swarmsift.metrics.row_means import MeanLoss
from swarmsift.tables.tasks import FEWEST_ROWS_OF_FULL_WEIGHT

from .batch import Batch
from .cross_validator import CrossValidator, Scores

_TINY = 1e-12


def mean_and_error(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean along the last axis, and its standard error."""
    shares = weights / weights.sum()
    means = values @ shares
    return means, np.sqrt(np.square(values - means[..., None]) @ np.square(shares))


class ProperLoss:
    """On a validator's held-out rows. Classes weigh alike if they do so in its metric."""

    def __init__(self, validator: CrossValidator) -> None:
        data, metric = validator.data, validator.metric
        self._metric = metric if isinstance(metric, MeanLoss) else LogLoss()
        self.validator = replace(validator, name=f"{validator.name}/proper loss", metric=self._metric)
        self.truth = data.truth[data.held_out]
        self.weights = data.rows.weights[data.held_out]
        self._unit = 1.0
        if data.is_regression:  # the loss of guessing, so that the target's own unit cannot overflow anything
            guess = np.full((1, data.n_rows), data.target_mean)
            self._unit = float(self._metric.row_losses(data.task, data.truth, guess).mean()) or 1.0
        if metric.balances_classes:
            sizes = np.bincount(self.truth)
            class_weights = np.minimum(sizes, FEWEST_ROWS_OF_FULL_WEIGHT)
            self.weights = self.weights * class_weights[self.truth] / np.bincount(self.truth, self.weights)[self.truth]

    def estimates(self, batch: Batch) -> np.ndarray:
        """Probabilities under `weights`, as (candidates, rows, classes), or numbers, as (candidates, rows)."""
        data = self.validator.data
        if data.is_regression:
            return self.validator.held_out_outputs(batch)
        return self_calibrated(batch.outputs[:, data.held_out], self.truth, self.weights, data.rows.n_classes)

    def of_estimates(self, estimates: np.ndarray) -> np.ndarray:
        """(candidates, rows)."""
        return self._metric.row_losses(self.validator.data.task, self.truth, estimates) / self._unit

    def _row_losses(self, batch: Batch) -> np.ndarray:
        return self.of_estimates(self.estimates(batch))

    def _surprises(self, batch: Batch) -> np.ndarray:
        means = np.average(self._row_losses(batch), axis=1, weights=self.weights)
        effective_rows = self.weights.sum() ** 2 / np.square(self.weights).sum()
        if self.validator.data.is_regression:  # as for normal errors
            means = np.log(np.maximum(means, _TINY)) / 2
        return effective_rows * means

    def of_rows(self, masks: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """(candidates, rows)."""
        losses = self.validator.summarise(masks, parameters, self._row_losses).values
        self.validator.control.check()
        return losses

    def surprises(self, masks: np.ndarray, parameters: np.ndarray) -> Scores:
        """Minus the log likelihood of all the held-out rows, so that a difference is evidence in nats."""
        values, status = self.validator.summarise(masks, parameters, self._surprises)
        self.validator.control.check()
        return Scores(values[:, 0], status)
