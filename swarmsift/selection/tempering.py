"""Tones down probabilities that the outer folds show to be too sure.

A search that picks a few columns among many flatters its own rows, in any folds, and the calibration has no others.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp, softmax

from swarmsift.metrics.calibration import tempered_logits
from swarmsift.tables.tasks import Classification

from .calibrating import calibrated
from .plan import Plan
from .validation import HeldOut, OuterFold, predict_held_out

_TRUSTS = np.linspace(0.05, 1, 20)  # never 0, which would put all rows level
_MOST_TRUST_TO_ACT_ON = 0.8
_LEAST_GAIN = 5.4  # in log-likelihood: a test at 0.1%, since the folds' models had fewer rows and do worse anyway
_LEAST_PROBABILITY = 1e-300


class Overconfidence:
    """The log loss of every held-out row, at each degree of trust."""

    def __init__(self, plan: Plan, folds: list[HeldOut]) -> None:
        self._rows, truth, weights = (np.concatenate(field) for field in zip(*(fold.target for fold in folds)))
        probabilities = np.vstack([fold.subset.probabilities for fold in folds])  # type: ignore[misc]
        logits = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
        shares = np.bincount(plan.truth, plan.weights, logits.shape[1]) / plan.weights.sum()
        weights = weights / np.bincount(self._rows)[self._rows]  # a row that is tested again counts once
        self._losses = np.empty((len(_TRUSTS), len(truth)))
        for losses, trust in zip(self._losses, _TRUSTS):
            tempered = tempered_logits(logits, trust, shares)
            losses[:] = weights * (logsumexp(tempered, axis=1) - tempered[np.arange(len(truth)), truth])

    @property
    def is_clear(self) -> bool:
        totals = self._losses.sum(axis=1)
        return totals[-1] - totals.min() > _LEAST_GAIN and self.best_trust() <= _MOST_TRUST_TO_ACT_ON

    def best_trust(self, without_rows: np.ndarray | tuple = ()) -> float:
        """The mean by likelihood, which few rows cannot drive to an extreme."""
        counted = ~np.isin(self._rows, without_rows)
        return float(softmax(-self._losses[:, counted].sum(axis=1)) @ _TRUSTS)


def overconfidence(plan: Plan, folds: list[OuterFold]) -> Overconfidence | None:
    """None unless it is clear. It takes several folds, so that each can be judged by what the others show."""
    if len(folds) < 2 or not isinstance(plan.task, Classification):
        return None
    found = Overconfidence(plan, [fold.held_out for fold in folds])
    return found if found.is_clear else None


def retested(fold: OuterFold, found: Overconfidence, seconds: float) -> OuterFold:
    """With the trust that the other folds' rows call for. Raises Stop if the time runs out."""
    rows = replace(fold.rows, trust=found.best_trust(without_rows=fold.held_out.target.rows))
    end = rows.control.clock() + seconds
    choice = calibrated(rows, fold.choice, seconds, must_finish=False)
    with rows.control.deadline(end - rows.control.clock()):
        subset = predict_held_out(rows, choice)
    is_its_own_baseline = fold.held_out.baseline is fold.held_out.subset
    baseline = subset if is_its_own_baseline else fold.held_out.baseline
    return OuterFold(rows, choice, fold.by_rank, fold.held_out._replace(subset=subset, baseline=baseline))
