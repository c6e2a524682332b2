"""The base of the metrics that need only predicted labels, counted by class."""

from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np

from swarmsift.tables.tasks import Classification

from .contract import Metric


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where the whole is."""
    return part / np.where(whole > 0, whole, 1)


class Counts(NamedTuple):
    """Each is (..., classes): the weight of the rows rightly predicted as a class, predicted as it, and in it."""

    hits: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray

    @classmethod
    def of(cls, n_classes: int, truth: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Self:
        from .kernels.tally import tally  # reading a result must not load Numba

        counts = np.zeros((3, max(len(labels), len(weights)), n_classes))
        tally(truth, np.ascontiguousarray(labels, np.int32), np.ascontiguousarray(weights, float), counts)
        return cls(*counts)

    def precisions(self) -> np.ndarray:
        return ratio(self.hits, self.predicted)

    def recalls(self) -> np.ndarray:
        return ratio(self.hits, self.actual)

    def f_measures(self) -> np.ndarray:
        return ratio(2 * self.hits, self.predicted + self.actual)

    def macro_average(self, per_class: np.ndarray) -> np.ndarray:
        """A class without rows takes no part."""
        present = self.actual > 0
        return ratio((per_class * present).sum(axis=-1), present.sum(axis=-1))

    def of_positive_or_average(self, per_class: np.ndarray, positive: int | None) -> np.ndarray:
        return self.macro_average(per_class) if positive is None else per_class[..., positive]


class LabelMetric(Metric):
    task = Classification.name
    needs = "labels"
    is_share = True

    @abstractmethod
    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray: ...

    def value(self, task: Classification, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.of_counts(Counts.of(len(task.classes), truth, outputs, weights), task.positive)
