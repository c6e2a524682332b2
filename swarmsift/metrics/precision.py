import numpy as np

from .counts import Counts, LabelMetric


class Precision(LabelMetric):
    """The share of the rows given a label that have it."""

    name = "precision"
    title = "precision"
    searchable = False

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        return counts.of_positive_or_average(counts.precisions(), positive)
