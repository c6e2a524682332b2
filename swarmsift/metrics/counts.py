"""Every metric, from per-class counts. The formulas take any leading axes: candidates, folds or draws."""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import kernel

METRICS = ("accuracy", "balanced_accuracy", "f_measure", "g_mean", "precision", "recall")


class Counts(NamedTuple):
    hits: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray

    @classmethod
    def of_confusion(cls, confusion: np.ndarray) -> "Counts":
        return cls(np.diagonal(confusion, axis1=-2, axis2=-1), confusion.sum(axis=-2), confusion.sum(axis=-1))

    def precisions(self) -> np.ndarray:
        return _ratio(self.hits, self.predicted)

    def recalls(self) -> np.ndarray:
        return _ratio(self.hits, self.actual)

    def f_measures(self) -> np.ndarray:
        return _ratio(2 * self.hits, self.predicted + self.actual)

    def metric(self, name: str, positive: int | None) -> np.ndarray:
        """A class with no held-out row takes no part in an average."""
        if name == "accuracy":
            return _ratio(self.hits.sum(axis=-1), self.actual.sum(axis=-1))
        present = self.actual > 0
        classes = np.maximum(present.sum(axis=-1), 1)
        if name == "g_mean":
            return np.prod(np.where(present, self.recalls(), 1) ** (1 / classes[..., None]), axis=-1)
        per_class = {"f_measure": self.f_measures, "precision": self.precisions}.get(name, self.recalls)()
        if positive is not None and name != "balanced_accuracy":
            return per_class[..., positive]
        return (per_class * present).sum(axis=-1) / classes


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)


@kernel
def _tally(predictions: np.ndarray, truth: np.ndarray, out: np.ndarray) -> None:
    for candidate in range(len(predictions)):
        for row in range(len(truth)):
            predicted = predictions[candidate, row]
            if predicted >= 0:
                out[0, candidate, predicted] += predicted == truth[row]
                out[1, candidate, predicted] += 1
                out[2, candidate, truth[row]] += 1


def count(predictions: np.ndarray, truth: np.ndarray, n_classes: int) -> Counts:
    """`predictions` is (candidates, rows), with -1 for a row that was not held out."""
    out = np.zeros((3, len(predictions), n_classes), np.int64)
    _tally(predictions, truth, out)
    return Counts(*out)
