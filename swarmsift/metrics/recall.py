import numpy as np

from .counts import Counts, LabelMetric


class Recall(LabelMetric):
    """The share of the rows with a label that are given it."""

    name = "recall"
    title = "recall"
    searchable = False

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        return counts.of_positive_or_average(counts.recalls(), positive)
