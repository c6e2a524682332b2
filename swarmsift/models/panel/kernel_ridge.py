"""Ridge regression on an RBF kernel, through a sample of landmark rows (Nyström's method).

A column matters as much as the fitted surface slopes along it. Stretching the columns by that, and fitting again,
lets a kernel find structure among many useless columns (Radhakrishnan et al. 2024).
"""

import numpy as np

from .ridge import Centred, Opinion, solve

_LANDMARKS = 128
_WIDTH = 0.35  # gamma times the summed variance
_JITTER = 1e-3  # keeps landmarks that coincide from making their kernel singular
_SLOPE_ROWS = 500


def _squared_slopes(points: np.ndarray, landmarks: np.ndarray, kernel: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Along each column, summed over the points and the outputs."""
    squares = np.zeros(points.shape[1])
    for own in alphas.T:
        slopes = kernel @ (landmarks * own[:, None]) - (kernel @ own)[:, None] * points
        squares += np.einsum("rc,rc->c", slopes, slopes)
    return squares


def smooth(ranks: np.ndarray, emphasis: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Opinion:
    """As `linear`. `emphasis` is each column's weight in the squared distance."""
    n_train = len(targets)
    variances = np.einsum("cr,cr->c", ranks, ranks) / ranks.shape[1]
    gammas = emphasis * (_WIDTH / (emphasis @ variances or 1))
    points = ranks.T * np.sqrt(gammas, dtype=np.float32)
    landmarks = points[: min(_LANDMARKS, n_train)]
    norms = np.einsum("rc,rc->r", points, points)
    kernel = (2 * landmarks) @ points.T
    kernel -= norms
    kernel -= norms[: len(landmarks), None]
    np.exp(kernel, out=kernel)

    centred = Centred.of(kernel[:, :n_train], targets, weights)
    among_landmarks = kernel[:, : len(landmarks)] + _JITTER * np.eye(len(landmarks))
    alphas = solve(centred.design, centred.targets, among_landmarks, least_penalty=1e-5)[0].astype(np.float32)

    some = slice(min(_SLOPE_ROWS, n_train))
    importances = _squared_slopes(points[some], landmarks, kernel[:, some].T, alphas) * gammas * variances
    return Opinion(importances, centred.predict(kernel[:, n_train:], alphas))
