"""The probability from which the positive class is predicted."""

import numpy as np

from .counts import Counts, LabelMetric

_CANDIDATES = 200


def best_threshold(metric: LabelMetric, chances: np.ndarray, weights: np.ndarray) -> float:
    """The one under which the metric is highest if the rows' calibrated `chances` of being positive are true.

    That is steadier than trying thresholds on their labels. It gives one half for accuracy, and the positive class's
    share for balanced accuracy.
    """
    order = np.argsort(chances)
    chances, weights = chances[order], weights[order]
    distinct = np.unique(chances)
    between = (distinct[1:] + distinct[:-1]) / 2
    spread = between[np.linspace(0, len(between) - 1, min(len(between), _CANDIDATES)).astype(int)]
    thresholds = np.concatenate([[0.5, np.average(chances, weights=weights)], spread])
    below = np.searchsorted(chances, thresholds)
    # (rows + 1, 2): the expected weight of negatives and of positives below each row.
    so_far = np.vstack([np.zeros(2), np.column_stack([weights * (1 - chances), weights * chances]).cumsum(axis=0)])
    called_negative = so_far[below]
    called_positive = so_far[-1] - called_negative
    counts = Counts(
        hits=np.column_stack([called_negative[:, 0], called_positive[:, 1]]),
        predicted=np.column_stack([called_negative.sum(axis=1), called_positive.sum(axis=1)]),
        actual=np.broadcast_to(so_far[-1], called_negative.shape),
    )
    values = metric.of_counts(counts, 1) * (1 if metric.greater_is_better else -1)
    return float(thresholds[np.argmax(values >= values.max() - 1e-9)])
