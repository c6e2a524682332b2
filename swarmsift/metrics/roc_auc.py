import numpy as np

from .counts import ratio
from .ranking import RankingMetric


class RocAuc(RankingMetric):
    """The chance that a row of a class outscores a row of another."""

    name = "roc_auc"
    title = "ROC AUC"

    def of_ties(self, members: np.ndarray, others: np.ndarray) -> np.ndarray:
        pairs = members.sum(axis=1) * others.sum(axis=1)
        won = (others * (members.cumsum(axis=1) - members / 2)).sum(axis=1)
        return np.where(pairs > 0, ratio(won, pairs), 0.5)
