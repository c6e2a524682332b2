"""A smooth version of the job's metric. A row near the boundary counts as partly right, so small differences
between candidates are not drowned by single rows that flip."""

from typing import cast

import numpy as np

from swarmsift.metrics.counts import Counts, LabelMetric
from swarmsift.models.batch import Batch
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.optimizers.algorithms.shared.moves import sigmoid

_SOFTNESS = 0.1  # of a margin whose support vectors lie at 1


def soft_hits(validator: CrossValidator, masks: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """(candidates, held-out rows): how right each prediction is, from 0 to 1."""

    def softened(batch: Batch) -> np.ndarray:
        return sigmoid(batch.margins[:, validator.data.held_out] / _SOFTNESS)

    hits = validator.summarise(masks, parameters, softened).values
    validator.control.check()
    return hits


def soft_metric(validator: CrossValidator, hits: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """What a row lacks of a hit is taken to go to the other classes equally."""
    task = validator.data.task
    n_classes = len(task.classes)
    by_class = np.stack([hits[..., truth == label].sum(axis=-1, dtype=float) for label in range(n_classes)], axis=-1)
    actual = np.bincount(truth, minlength=n_classes)
    missed = actual - by_class
    from_others = (missed.sum(axis=-1, keepdims=True) - missed) / (n_classes - 1)
    return cast(LabelMetric, validator.metric).of_counts(
        Counts(by_class, by_class + from_others, actual), task.positive
    )


def standard_errors(validator: CrossValidator, gains: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Of the mean of each candidate's `gains` over the rows."""
    weights = 1 / np.bincount(truth)[truth] if validator.metric.balances_classes else np.ones(len(truth))
    return (gains * (weights / weights.mean())).std(axis=-1) / np.sqrt(len(truth))
