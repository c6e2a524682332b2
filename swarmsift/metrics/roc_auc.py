import numpy as np

from .counts import ratio
from .ranking import Curves, RankingMetric


class RocAuc(RankingMetric):
    """The chance that a row of a class outscores a row of another. One half if there is no such pair."""

    name = "roc_auc"
    title = "ROC AUC"

    def of_each_class(self, curves: Curves) -> np.ndarray:
        pairs = curves.members * curves.others
        return np.where(pairs > 0, np.minimum(ratio(curves.pairs_won, pairs), 1), 0.5)  # rounding could pass 1
