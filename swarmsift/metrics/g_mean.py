import numpy as np

from .counts import Counts, LabelMetric


class GMean(LabelMetric):
    """The geometric mean of the classes' recalls."""

    name = "g_mean"
    title = "G-mean"
    balances_classes = True

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        present = counts.actual > 0
        n_present = np.maximum(present.sum(axis=-1, keepdims=True), 1)
        return np.prod(np.where(present, counts.recalls(), 1) ** (1 / n_present), axis=-1)
