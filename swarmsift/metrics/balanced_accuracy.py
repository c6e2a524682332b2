import numpy as np

from .counts import Counts, LabelMetric


class BalancedAccuracy(LabelMetric):
    """The mean of the classes' recalls."""

    name = "balanced_accuracy"
    title = "balanced accuracy"
    balances_classes = True

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        return counts.macro_average(counts.recalls())
