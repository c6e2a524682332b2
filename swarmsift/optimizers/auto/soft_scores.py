"""A smooth version of the job's metric, made of a credit for each row, so that small differences between candidates
are not drowned by single rows that flip. Under a metric of labels, a row near the boundary counts as partly right."""

from typing import NamedTuple

import numpy as np

from swarmsift.metrics.contract import SmoothMetric
from swarmsift.metrics.counts import Counts, LabelMetric
from swarmsift.models.batch import Batch
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.optimizers.algorithms.shared.moves import sigmoid

_SOFTNESS = 0.1  # of a margin that is 1 for a sure decision


class SoftScores(NamedTuple):
    """Rows go by their numbers in the search."""

    search_validator: CrossValidator

    def credits(self, validator: CrossValidator, masks: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """(candidates, the rows that `validator` holds out), 1 being perfect."""
        whole, data, metric = self.search_validator.data, validator.data, validator.metric
        unit = metric.row_unit(whole.task, whole.truth, whole.rows.weights) if isinstance(metric, SmoothMetric) else 1

        def softened(batch: Batch) -> np.ndarray:
            held = data.held_out
            if not isinstance(metric, SmoothMetric):
                return sigmoid(batch.margins[:, held] / _SOFTNESS)
            outputs = validator.held_out_outputs(batch)
            losses = metric.row_losses(data.task, data.truth[held], outputs, data.rows.weights[held])
            return (1 - losses / unit).astype(np.float32)

        credits = validator.summarise(masks, parameters, softened).values
        validator.control.check()
        return credits

    def scores(self, credits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """What a row lacks of a right label is taken to go to the other classes equally."""
        data, metric = self.search_validator.data, self.search_validator.metric
        if not isinstance(metric, LabelMetric):
            return np.average(credits, axis=-1, weights=self._importance(rows))
        truth, weights, n_classes = data.truth[rows], data.rows.weights[rows], data.rows.n_classes
        weighted = credits * weights
        hits = np.stack([weighted[..., truth == label].sum(axis=-1) for label in range(n_classes)], axis=-1)
        actual = np.bincount(truth, weights, n_classes)
        missed = actual - hits
        from_others = (missed.sum(axis=-1, keepdims=True) - missed) / (n_classes - 1)
        values = metric.of_counts(Counts(hits, hits + from_others, actual), data.task.positive)
        return values if metric.greater_is_better else 1 - values / metric.unit(data.task, truth, weights)

    def standard_errors(self, gains: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Of the mean of each candidate's `gains` over the rows."""
        importance = self._importance(rows)
        return (gains * (importance / importance.mean())).std(axis=-1) / np.sqrt(len(rows))

    def _importance(self, rows: np.ndarray) -> np.ndarray:
        """How much each row counts under the metric."""
        data = self.search_validator.data
        weights = data.rows.weights[rows]
        if not self.search_validator.metric.balances_classes:
            return weights
        return weights / np.bincount(data.truth[rows], weights)[data.truth[rows]]
