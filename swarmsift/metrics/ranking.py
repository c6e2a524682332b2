"""The base of the metrics that ask how well scores put the rows of a class above the rest."""

from abc import abstractmethod

import numpy as np

from swarmsift.tables.tasks import Classification

from .contract import SmoothMetric
from .counts import ratio


def _judged_classes(task: Classification, truth: np.ndarray) -> np.ndarray:
    return np.unique(truth) if task.positive is None else np.array([task.positive])


def _tied(scores: np.ndarray, is_member: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-scores)
    starts = np.flatnonzero(np.append(True, np.diff(scores[order]) != 0))
    members, others = (np.add.reduceat((weights * side)[:, order], starts, axis=1) for side in (is_member, ~is_member))
    return members, others


class RankingMetric(SmoothMetric):
    task = Classification.name
    needs = "scores"
    balances_classes = True

    @abstractmethod
    def of_ties(self, members: np.ndarray, others: np.ndarray) -> np.ndarray:
        """From the weights in and out of the class at each distinct score, highest first."""

    def value(self, task: Classification, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        classes = _judged_classes(task, truth)
        values = [[self.of_ties(*_tied(own[:, at], truth == at, weights)) for at in classes] for own in outputs]
        return np.mean(values, axis=1).ravel()

    def row_losses(
        self, task: Classification, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The share of the other classes' rows that outscore a row for its own class."""
        losses = np.zeros(outputs.shape[:2])
        for own, scores in zip(losses, outputs):
            for at in np.unique(truth):
                places = np.unique(-scores[:, at], return_inverse=True)[1]
                others = np.bincount(places, weights * (truth != at))
                own[truth == at] = ratio(others.cumsum() - others / 2, others.sum())[places[truth == at]]
        return losses
