"""Turns a model's scores into probabilities: a softmax of the scores times one slope, plus a bias for each class.

For two classes this is Platt's scaling. Scores are (rows, outputs), as `Classification.n_outputs` counts them.
"""

from typing import NamedTuple, Self

import numpy as np

from .counts import ratio

_LEAST_SHARE = 1e-12  # for a class that the training rows lack
# In units of the log loss.
_TOLERANCE = 1e-15
_SEARCH_TOLERANCE = 1e-6  # far below what tells two candidates apart


def by_class(scores: np.ndarray) -> np.ndarray:
    """With a score for every class: of two, the first has 0."""
    return np.concatenate([np.zeros_like(scores), scores], axis=-1) if scores.shape[-1] == 1 else scores


def _fit(
    scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, shares: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's biases and slope, and its probabilities as (classes, rows)."""
    from .kernels.newton import calibrate  # reading a result must not load Numba

    shares = np.maximum(shares, _LEAST_SHARE)
    shares /= shares.sum()
    totals = np.bincount(truth, weights, len(shares))
    share_with_rows = shares[totals > 0].sum()
    weights = weights * ratio(shares / share_with_rows, totals)[truth]
    # As Platt's, the targets are a little unsure, or classes that lie apart would get an endless slope.
    trust = share_with_rows * len(truth) / (len(truth) + 2)
    points = np.empty((len(scores), len(shares) + 1))
    probabilities = np.empty((len(scores), len(shares), len(truth)))
    scores, truth = np.ascontiguousarray(scores, float), np.ascontiguousarray(truth, np.int64)
    calibrate(scores, truth, weights, shares, trust, tolerance, points, probabilities)
    return points, probabilities


def tempered_logits(logits: np.ndarray, trust: float, shares: np.ndarray) -> np.ndarray:
    """Between these logits, at a trust of 1, and those of guessing by the classes' shares, at 0."""
    return trust * logits + (1 - trust) * np.log(np.maximum(shares, _LEAST_SHARE))


class Calibration(NamedTuple):
    slope: float
    biases: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> Self:
        """On held-out rows. The mean probability of each class comes out as its entry of `shares`."""
        [point], _ = _fit(scores[None], truth, weights, shares, _TOLERANCE)
        return cls(float(point[-1]), point[:-1])

    def tempered(self, trust: float, shares: np.ndarray) -> Self:
        return self._replace(slope=trust * self.slope, biases=tempered_logits(self.biases, trust, shares))

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * by_class(scores) + self.biases

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self.logits(scores)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def self_calibrated(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """For a search: each candidate's probabilities, calibrated on these same rows. `scores` has a leading axis."""
    shares = np.bincount(truth, weights, n_classes) / weights.sum()
    return _fit(scores, truth, weights, shares, _SEARCH_TOLERANCE)[1].transpose(0, 2, 1)
