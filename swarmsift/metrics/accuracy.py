import numpy as np

from .counts import Counts, LabelMetric, ratio


class Accuracy(LabelMetric):
    """The share of rows that get their own label."""

    name = "accuracy"
    title = "accuracy"

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        return ratio(counts.hits.sum(axis=-1), counts.actual.sum(axis=-1))
