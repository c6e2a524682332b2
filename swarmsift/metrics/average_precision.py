import numpy as np

from .counts import ratio
from .ranking import RankingMetric


class AveragePrecision(RankingMetric):
    """The mean, over the rows of a class, of the precision among the rows that score at least as high."""

    name = "average_precision"
    title = "average precision"

    def of_ties(self, members: np.ndarray, others: np.ndarray) -> np.ndarray:
        precisions = ratio(members.cumsum(axis=1), (members + others).cumsum(axis=1))
        return ratio((members * precisions).sum(axis=1), members.sum(axis=1))
