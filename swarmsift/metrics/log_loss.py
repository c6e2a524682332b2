import numpy as np

from swarmsift.tables.tasks import Classification

from .row_means import MeanLoss

_SUREST = np.finfo(float).eps  # as in scikit-learn, a probability stays this far from 0 and 1


class LogLoss(MeanLoss):
    """The mean of minus the log of the true class's probability. Guessing is to give the classes' shares."""

    name = "log_loss"
    title = "log loss"
    task = Classification.name
    needs = "probabilities"

    def row_losses(self, task: Classification, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        # Calibration lays its probabilities out by class, so in a search this copies nothing.
        flat = outputs.transpose(0, 2, 1).reshape(len(outputs), -1)
        of_true_class = flat.take(truth.astype(np.int64) * len(truth) + np.arange(len(truth)), axis=1).astype(
            float, copy=False
        )
        return -np.log(of_true_class.clip(_SUREST, 1 - _SUREST))

    def unit(self, task: Classification, truth: np.ndarray, weights: np.ndarray) -> float:
        totals = np.bincount(truth, weights)
        shares = totals[totals > 0] / totals.sum()
        return float(-(shares * np.log(shares)).sum()) or 1.0
