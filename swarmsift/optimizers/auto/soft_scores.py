"""A smooth version of the job's metric. A row near the boundary counts as partly right, so small differences
between candidates are not drowned by single rows that flip."""

import numpy as np

from swarmsift.metrics.counts import Counts
from swarmsift.models.batch import Batch
from swarmsift.models.scorer import Scorer
from swarmsift.optimizers.algorithms.shared.moves import sigmoid

_SOFTNESS = 0.1  # of a margin whose support vectors lie at 1


def credits(scorer: Scorer, masks: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """(candidates, held-out rows), each between 0 and 1."""

    def soft_hits(batch: Batch) -> np.ndarray:
        return sigmoid(batch.margins[:, scorer.rows.folds >= 0] / _SOFTNESS)

    found = scorer.summarise(masks, parameters, soft_hits).values
    scorer.control.check()
    return found


def held_out_truth(scorer: Scorer) -> np.ndarray:
    return scorer.truth[scorer.rows.folds >= 0]


def soft_metric(scorer: Scorer, earned: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A row's missing credit is taken to go to the other classes equally."""
    k = scorer.rows.n_classes
    hits = np.stack([earned[..., truth == label].sum(axis=-1, dtype=float) for label in range(k)], axis=-1)
    actual = np.bincount(truth, minlength=k)
    missed = actual - hits
    return Counts(hits, hits + (missed.sum(axis=-1, keepdims=True) - missed) / (k - 1), actual).metric(
        scorer.metric, scorer.positive
    )


def standard_errors(scorer: Scorer, gains: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Of the mean of each candidate's `gains` over the rows. Unless the metric is accuracy, classes count equally."""
    weights = np.ones(len(truth)) if scorer.metric == "accuracy" else 1 / np.bincount(truth)[truth]
    return (gains * (weights / weights.mean())).std(axis=-1) / np.sqrt(len(truth))
