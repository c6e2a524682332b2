"""Fits a calibration by Newton's method. A `point` is the classes' biases, then the slope.

Arrays are (classes, rows), so that the loops over rows fill the vector unit. The rows' weights add up to 1.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import kernel, summing

_LEAST_SLOPE = 1e-3  # in standard deviations of the scores; a positive one keeps their order
_FIRST_SLOPE = 2.0  # between those of a poor and of a good model
_ROUNDING = 1e-7  # float32 scores that differ by less than this share of their size are constant
_RIDGE = 1e-9  # the biases can all rise together to no effect, so the curvature alone is singular
_LONGEST_STEP = 8.0  # where probabilities are near 0 or 1, the curvature asks for absurd ones
_SAFE_STEP = 1.0  # a Newton step that moves no log odds by more than this always lowers the loss (Bach 2010)
_MOST_TRIALS = 200  # usually under 10 are needed
_LEAST_LOGIT = -60.0  # below the highest of its row
_HALVINGS = 8  # bring _LEAST_LOGIT within the reach of a short series
_SERIES = tuple(1 / np.prod(np.arange(1.0, power + 1)) for power in range(9, -1, -1))  # of exp, highest power first


class _Fit(NamedTuple):
    scores: np.ndarray  # standardised; of two classes, the second's alone
    weights: np.ndarray
    probabilities: np.ndarray
    per_row: np.ndarray  # (2, rows) of scratch
    gradient: np.ndarray
    curvature: np.ndarray  # its upper triangle


@summing
def _exp(logit: float) -> float:
    """For logits up to 0, to ten digits. A call to the C library would keep the loop around it from vectorising."""
    small = max(logit, _LEAST_LOGIT) / 2**_HALVINGS
    power = 0.0
    for coefficient in _SERIES:
        power = power * small + coefficient
    for _ in range(_HALVINGS):
        power *= power
    return power


@summing
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row] * b[row]
    return total


@summing
def _moments_of_two(fit: _Fit, point: np.ndarray) -> None:
    """What `_moments_of_many` does, in one pass."""
    scores, weights, first, second = fit.scores[0], fit.weights, fit.probabilities[0], fit.probabilities[1]
    bias, slope = point[1] - point[0], point[2]
    share = mean_score = variance = covariance = score_variance = 0.0
    for row in range(len(weights)):
        score = scores[row]
        logit = slope * score + bias
        odds = _exp(-abs(logit))
        likelier = 1 / (1 + odds)
        chance = likelier if logit > 0 else odds * likelier
        first[row] = odds * likelier if logit > 0 else likelier
        second[row] = chance
        own_variance = weights[row] * odds * likelier * likelier
        share += weights[row] * chance
        mean_score += weights[row] * chance * score
        variance += own_variance
        covariance += own_variance * score
        score_variance += own_variance * score * score
    fit.gradient[0], fit.gradient[1], fit.gradient[2] = 1 - share, share, mean_score
    fit.curvature[0, 0], fit.curvature[0, 1], fit.curvature[0, 2] = variance, -variance, -covariance
    fit.curvature[1, 1], fit.curvature[1, 2] = variance, covariance
    fit.curvature[2, 2] = score_variance


@summing
def _softmax(fit: _Fit, point: np.ndarray) -> None:
    n_classes, n_rows = fit.scores.shape
    slope, highest, totals = point[n_classes], fit.per_row[0], fit.per_row[1]
    for row in range(n_rows):
        highest[row] = -np.inf
        totals[row] = 0
    for label in range(n_classes):
        scores, bias = fit.scores[label], point[label]
        for row in range(n_rows):
            highest[row] = max(highest[row], slope * scores[row] + bias)
    for label in range(n_classes):
        scores, bias, chances = fit.scores[label], point[label], fit.probabilities[label]
        for row in range(n_rows):
            chances[row] = _exp(slope * scores[row] + bias - highest[row])
            totals[row] += chances[row]
    for row in range(n_rows):
        totals[row] = 1 / totals[row]
    for label in range(n_classes):
        chances = fit.probabilities[label]
        for row in range(n_rows):
            chances[row] *= totals[row]


@summing
def _moments_of_many(fit: _Fit, point: np.ndarray) -> None:
    """Fills in the probabilities, and under them the means and covariances of each class's indicator and the score."""
    _softmax(fit, point)
    n_classes, n_rows = fit.scores.shape
    weights, expected, weighted = fit.weights, fit.per_row[0], fit.per_row[1]
    for row in range(n_rows):
        expected[row] = 0
    for label in range(n_classes):
        scores, chances = fit.scores[label], fit.probabilities[label]
        for row in range(n_rows):
            expected[row] += chances[row] * scores[row]
    score_variance = 0.0
    for label in range(n_classes):
        scores, chances = fit.scores[label], fit.probabilities[label]
        share = covariance = 0.0
        for row in range(n_rows):
            weighted[row] = weights[row] * chances[row]
            deviation = scores[row] - expected[row]
            share += weighted[row]
            covariance += weighted[row] * deviation
            score_variance += weighted[row] * deviation * deviation
        for other in range(label, n_classes):
            fit.curvature[label, other] = -_dot(weighted, fit.probabilities[other])
        fit.curvature[label, label] += share
        fit.curvature[label, n_classes] = covariance
        fit.gradient[label] = share
    fit.gradient[n_classes] = _dot(weights, expected)
    fit.curvature[n_classes, n_classes] = score_variance


@summing
def _differentiate(fit: _Fit, point: np.ndarray, goals: np.ndarray) -> None:
    """The loss is least where the means are `goals`."""
    if len(fit.scores) == 1:
        _moments_of_two(fit, point)
    else:
        _moments_of_many(fit, point)
    for at in range(len(point)):
        fit.curvature[at, at] += _RIDGE * (abs(fit.gradient[at]) + abs(goals[at]) + _RIDGE)
        fit.gradient[at] -= goals[at]


@summing
def _newton_step(fit: _Fit, slope: float, step: np.ndarray) -> None:
    """By Gaussian elimination, which uses up the curvature. The slope is solved for first, so it can be bounded."""
    curvature, size = fit.curvature, len(step)
    for at in range(size):
        step[at] = -fit.gradient[at]
    for pivot in range(size):
        for below in range(pivot + 1, size):
            factor = curvature[pivot, below] / curvature[pivot, pivot]
            step[below] -= factor * step[pivot]
            for column in range(below, size):
                curvature[below, column] -= factor * curvature[pivot, column]
    last = size - 1
    step[last] = max(step[last] / curvature[last, last], _LEAST_SLOPE - slope)
    for at in range(last - 1, -1, -1):
        step[at] = (step[at] - _dot(curvature[at, at + 1 :], step[at + 1 :])) / curvature[at, at]


@summing
def _descend(
    fit: _Fit, point: np.ndarray, goals: np.ndarray, step: np.ndarray, farthest: float, tolerance: float
) -> None:
    """A long step is halved until the loss still falls at its end. That needs gradients only, and so no logarithm."""
    last = len(point) - 1
    length = reach = 0.0
    for trial in range(_MOST_TRIALS):
        _differentiate(fit, point, goals)
        if length * reach > _SAFE_STEP and _dot(fit.gradient, step) > 0:
            length /= 2
            move = -length
        else:
            _newton_step(fit, point[last], step)
            if not -_dot(fit.gradient, step) > tolerance:
                return
            longest = 0.0
            for at in range(last):
                longest = max(longest, abs(step[at]))
            reach = 2 * (longest + abs(step[last]) * farthest)  # the most that two logits of a row move apart
            length = min(1.0, _LONGEST_STEP / max(longest, abs(step[last]) / max(point[last], 1.0)))
            move = length
        if trial + 1 < _MOST_TRIALS:  # the probabilities must be those of the final point
            for at in range(len(point)):
                point[at] += move * step[at]


@summing
def _standardise(raw: np.ndarray, fit: _Fit, means: np.ndarray) -> tuple[float, float]:
    """Centres each class's scores, and scales all alike. Returns their spread, and the largest standardised one."""
    n_outputs, n_rows = fit.scores.shape
    variance = size = farthest = 0.0
    for output in range(n_outputs):
        scores = fit.scores[output]
        for row in range(n_rows):
            scores[row] = raw[row, output]
        mean = means[output] = _dot(fit.weights, scores)
        size = max(size, abs(mean))
        for row in range(n_rows):
            scores[row] -= mean
            variance += fit.weights[row] * scores[row] ** 2
    spread = np.sqrt(variance / n_outputs)
    is_constant = spread <= _ROUNDING * size
    scale = 0.0 if is_constant else 1 / spread
    for output in range(n_outputs):
        scores = fit.scores[output]
        for row in range(n_rows):
            scores[row] *= scale
            farthest = max(farthest, abs(scores[row]))
    return max(size, 1.0) if is_constant else spread, farthest


@summing
def _mean_true_score(fit: _Fit, truth: np.ndarray) -> float:
    total = 0.0
    if len(fit.scores) == 1:
        for row in range(len(truth)):
            total += fit.weights[row] * fit.scores[0, row] * truth[row]
    else:
        for row in range(len(truth)):
            total += fit.weights[row] * fit.scores[truth[row], row]
    return total


@kernel
def calibrate(
    scores: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    trust: float,
    tolerance: float,
    points: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """Fills `points` and `probabilities` for each candidate of `scores`, which is (candidates, rows, outputs).

    A row's target gives `trust` to its own class, and the rest to all classes in a way that makes their means `shares`.
    The fit ends when a step promises to lower the loss by less than half of `tolerance`.
    """
    n_candidates, n_rows, n_outputs = scores.shape
    n_classes = len(shares)
    standardised, per_row = np.empty((n_outputs, n_rows)), np.empty((2, n_rows))
    gradient, curvature = np.empty(n_classes + 1), np.empty((n_classes + 1, n_classes + 1))
    goals, step, means = np.empty(n_classes + 1), np.empty(n_classes + 1), np.empty(n_outputs)
    for candidate in range(n_candidates):
        fit = _Fit(standardised, weights, probabilities[candidate], per_row, gradient, curvature)
        point = points[candidate]
        spread, farthest = _standardise(scores[candidate], fit, means)
        for label in range(n_classes):
            goals[label] = shares[label]
            point[label] = np.log(shares[label])
        goals[n_classes] = trust * _mean_true_score(fit, truth)
        point[n_classes] = _FIRST_SLOPE if goals[n_classes] > 0 else _LEAST_SLOPE
        _descend(fit, point, goals, step, farthest, tolerance)
        point[n_classes] /= spread
        for output in range(n_outputs):
            point[n_classes - n_outputs + output] -= point[n_classes] * means[output]
