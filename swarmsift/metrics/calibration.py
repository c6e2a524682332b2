"""Turns a model's scores into probabilities: a softmax of the scores times one slope, plus a bias for each class.

For two classes this is Platt's scaling. Scores are (rows, outputs), as `Classification.n_outputs` counts them.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax

_LEAST_SHARE = 1e-12  # for a class that the training rows lack
_LEAST_SLOPE = 1e-3  # in standard deviations of the scores; a positive one keeps their order


def by_class(scores: np.ndarray) -> np.ndarray:
    """With a score for every class: of two, the first has 0."""
    return np.concatenate([np.zeros_like(scores), scores], axis=-1) if scores.shape[-1] == 1 else scores


class Calibration(NamedTuple):
    slope: float
    biases: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> Self:
        """On held-out rows. The mean probability of each class comes out as its entry of `shares`."""
        from scipy.optimize import minimize

        shares = np.maximum(shares, _LEAST_SHARE)
        spread = scores.std() or 1.0
        standardised = by_class(scores) / spread
        weights = weights * shares[truth] / np.bincount(truth, weights)[truth]
        weights /= weights.sum()
        # As Platt's, the targets are a little unsure, or classes that lie apart would get an endless slope.
        doubt = 2 / (len(truth) + 2)
        targets = (1 - doubt) * np.eye(len(shares))[truth] + doubt * shares

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(point[0] * standardised + point[1:], axis=1)
            errors = (np.exp(logs) - targets) * weights[:, None]
            return -weights @ (targets * logs).sum(axis=1), np.append((errors * standardised).sum(), errors.sum(axis=0))

        bounds = [(_LEAST_SLOPE, None), *[(None, None)] * len(shares)]
        best = minimize(loss, np.append(1, np.log(shares)), jac=True, bounds=bounds).x
        return cls(float(best[0] / spread), best[1:])

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * by_class(scores) + self.biases

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.logits(scores), axis=1)


def self_calibrated(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """For a search: each candidate's probabilities, calibrated on these same rows. `scores` has a leading axis."""
    shares = np.bincount(truth, weights, n_classes) / weights.sum()
    return np.array([Calibration.fit(own, truth, weights, shares).probabilities(own) for own in scores.astype(float)])
