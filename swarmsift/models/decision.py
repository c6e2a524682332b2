"""From a classifier's scores to its probabilities and labels."""

from typing import NamedTuple, Self

import numpy as np

from swarmsift.metrics.calibration import Calibration, by_class, tempered_logits
from swarmsift.metrics.counts import LabelMetric
from swarmsift.metrics.thresholds import best_threshold
from swarmsift.tables.tasks import Classification

from .contract import Outputs

_SUREST = 1e-12  # a threshold stays this far from 0 and 1


class HeldOutScores(NamedTuple):
    """Of training rows, each from a model that did not train on it."""

    scores: np.ndarray
    truth: np.ndarray
    weights: np.ndarray
    shares: np.ndarray  # of the classes among all the training rows


class Decision(NamedTuple):
    """The label is the class whose calibrated logit plus its shift is highest, or without shifts the model's own."""

    calibration: Calibration
    shifts: np.ndarray | None = None
    threshold: float | None = None  # what the shifts amount to, for two classes

    @classmethod
    def learn(
        cls, task: Classification, held_out: HeldOutScores, metric: LabelMetric, balanced: bool, threshold: float | None
    ) -> Self:
        """Labels that suit `metric`, or else `threshold`. `balanced` says how the model was trained."""
        calibration = Calibration.fit(*held_out)
        shifts = np.zeros(len(task.classes))
        if task.positive is not None:
            if threshold is None:
                chances = calibration.probabilities(held_out.scores)[:, task.positive]
                totals = np.bincount(held_out.truth, held_out.weights)
                as_in_the_table = held_out.weights * held_out.shares[held_out.truth] / totals[held_out.truth]
                threshold = float(np.clip(best_threshold(metric, chances, as_in_the_table), _SUREST, 1 - _SUREST))
            shifts[task.positive] = np.log((1 - threshold) / threshold)
            return cls(calibration, shifts, threshold)
        if balanced:  # it already weighs the classes alike, and a small class's bias is the least certain number here
            return cls(calibration)
        if metric.balances_classes:
            shifts = -np.log(held_out.shares, where=held_out.shares > 0, out=shifts)
        return cls(calibration, shifts)

    def tempered(self, task: Classification, trust: float, shares: np.ndarray) -> Self:
        """The same labels, from probabilities that are less sure. The threshold moves with them."""
        calibration = self.calibration.tempered(trust, shares)
        if self.shifts is None:
            return self._replace(calibration=calibration)
        shifts = -tempered_logits(-self.shifts, trust, shares)
        if task.positive is None:
            return self._replace(calibration=calibration, shifts=shifts)
        shifts -= shifts[1 - task.positive]
        threshold = float(1 / (1 + np.exp(shifts[task.positive])))
        return self._replace(calibration=calibration, shifts=shifts, threshold=threshold)

    def labels(self, outputs: Outputs[np.ndarray]) -> np.ndarray:
        if self.shifts is not None:
            return (self.calibration.logits(outputs.values) + self.shifts).argmax(axis=1)
        return (by_class(outputs.values) if outputs.votes is None else outputs.votes).argmax(axis=1)

    def scores(self, outputs: Outputs[np.ndarray]) -> np.ndarray:
        """(rows, classes): the shares of the votes, or else decision values, of which the label's is the highest."""
        if outputs.votes is not None:
            return outputs.votes
        scores = by_class(outputs.values)
        if self.shifts is not None:
            scores = scores + (self.calibration.biases + self.shifts) / self.calibration.slope
        return scores - scores[:, ::-1] if scores.shape[1] == 2 else scores
