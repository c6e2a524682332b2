import numpy as np

from .counts import ratio
from .ranking import Curves, RankingMetric


class AveragePrecision(RankingMetric):
    """The mean, over the rows of a class, of the precision among the rows that score at least as high."""

    name = "average_precision"
    title = "average precision"

    def of_each_class(self, curves: Curves) -> np.ndarray:
        return np.minimum(ratio(curves.precisions, curves.members), 1)  # rounding could pass 1
