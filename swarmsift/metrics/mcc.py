import numpy as np

from .counts import Counts, LabelMetric, ratio


def _unlike_pairs(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The weight of the pairs, one from each count, that differ in class. Exactly 0 if both hold one same class."""
    return (a * (b.sum(axis=-1, keepdims=True) - b)).sum(axis=-1)


class Mcc(LabelMetric):
    """The correlation between predicted and true labels, for any number of classes (Gorodkin 2004)."""

    name = "mcc"
    lowest = -1.0
    title = "Matthews correlation"
    balances_classes = True
    is_share = False

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        hits, predicted, actual = counts
        covariance = hits.sum(axis=-1) * actual.sum(axis=-1) - (predicted * actual).sum(axis=-1)
        variances = _unlike_pairs(predicted, predicted) * _unlike_pairs(actual, actual)
        return np.where(variances > 0, ratio(covariance, np.sqrt(np.maximum(variances, 0))), 0)
