import numpy as np

from .counts import Counts, LabelMetric


class FMeasure(LabelMetric):
    """The harmonic mean of precision and recall."""

    name = "f_measure"
    title = "F-measure"
    balances_classes = True

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        return counts.of_positive_or_average(counts.f_measures(), positive)
