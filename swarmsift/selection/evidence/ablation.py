"""Cross-validates the delivered model without some features, or with one more."""

from typing import NamedTuple

import numpy as np

from swarmsift.metrics.counts import LabelMetric
from swarmsift.models import tuning
from swarmsift.models.contract import Outputs
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.decision import Decision, HeldOutScores
from swarmsift.models.panel.targets import Targets
from swarmsift.models.proper_loss import ProperLoss
from swarmsift.models.space import Space

_MOST_CELLS = 2**22  # in a batch


class Trial(NamedTuple):
    """Of the validator's held-out rows."""

    value: float  # the job's metric, turned so that higher is better
    losses: np.ndarray  # the proper loss of each row
    residuals: np.ndarray  # (rows, outputs)


class Ablation:
    def __init__(
        self, validator: CrossValidator, space: Space, relative: np.ndarray, targets: Targets, threshold: float | None
    ) -> None:
        self._validator = validator
        self._space = space
        self._relative = relative
        self._targets = targets
        self._threshold = threshold
        self.loss = ProperLoss(validator)

    def trials(self, masks: np.ndarray) -> list[Trial]:
        """An empty mask is guessing."""
        data = self._validator.data
        step = max(_MOST_CELLS // (data.n_rows * data.task.n_outputs), 1)
        trials: list[Trial] = []
        for some in np.split(masks.copy(), range(step, len(masks), step)):
            is_empty = ~some.any(axis=1)
            some[is_empty, 0] = True  # a model needs some feature; its outputs are then wiped
            batch = self.loss.validator.predict(some, tuning.to_absolute(data, self._space, some, self._relative))
            self._validator.control.check()
            batch.outputs[is_empty] = 0
            estimates = self.loss.validator.held_out_outputs(batch)  # true to the classes' own shares
            losses = self.loss.of_estimates(self.loss.estimates(batch))
            trials += map(self._trial, batch.outputs[:, data.held_out], estimates, losses)
        return trials

    def _trial(self, outputs: np.ndarray, estimates: np.ndarray, losses: np.ndarray) -> Trial:
        data, metric = self._validator.data, self._validator.metric
        truth, weights = data.truth[data.held_out], data.rows.weights[data.held_out]
        answers = estimates
        if isinstance(metric, LabelMetric):
            shares = np.bincount(truth, weights, data.rows.n_classes) / weights.sum()
            scores = HeldOutScores(outputs.astype(float), truth, weights, shares)
            decision = Decision.learn(data.task, scores, metric, data.balanced, self._threshold)
            answers = decision.labels(Outputs(scores.scores))
        value = float(metric.value(data.task, truth, answers[None], weights[None])[0])
        predicted = self._targets.from_estimates(outputs if data.is_regression else estimates)
        residuals = self._targets.values[data.held_out] - predicted
        return Trial(value if metric.greater_is_better else -value, losses, residuals)
