"""Picks a size from the noisy curve of held-out errors, leaning to more features because too few do more harm."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from swarmsift.models.proper_loss import mean_and_error
from swarmsift.optimizers.subset_search import SubsetSearch

SIZE_WEIGHT = 0.03
_DOUBT = 1.0  # a size is charged this many standard errors of its difference from the largest
_ROWS_PER_DOUBLING = 0.5  # twice the features are worth so many rows' error, which counts only where rows are few
_NARROW = 12  # in a table with fewer features, one costs by default no more than it does with this many
_LEAST_SKILL = 0.02
_NOISE = 0.05  # a p-value
_SURELY_WORSE = 3.0  # standard errors, which leave out the luck of the fits themselves
_NEGLIGIBLE = 0.02  # of the error, or of the gain over guessing if that is less
_CLEAR_SIGNAL = 5.0  # standard errors better than guessing. With less, even the useful features look like noise
_TINY = 1e-300


class Curve(NamedTuple):
    """One route's, largest size first."""

    masks: np.ndarray
    errors: np.ndarray  # (sizes, held-out rows); guessing has a mean of 1


def _error_per_score(least_error: float, is_regression: bool) -> float:
    """What turns a change in squared error into one of the score that `size_weight` is priced in.

    Near guessing and near perfection, a small change matters more. In between, it moves R² by as much, and accuracy
    or AUC by about half as much.
    """
    skill = np.clip(1 - least_error, _LEAST_SKILL, 1 - _LEAST_SKILL)
    return (2 if is_regression else 4) * float(np.sqrt(skill * (1 - skill)))


def _smoothed(scores: np.ndarray) -> np.ndarray:
    """Neighbouring sizes share the noise away, but a cliff below a size must not count against it."""
    padded = np.pad(scores, 1, "edge")
    larger, smaller = padded[:-2], padded[2:]
    return np.maximum((larger + 2 * scores + smaller) / 4, np.minimum(scores, (larger + scores) / 2))


def fitness_of_sizes(search: SubsetSearch, curves: list[Curve], weights: np.ndarray) -> list[np.ndarray]:
    """For each curve. Lower is better."""
    least_error = min(np.average(curve.errors, axis=1, weights=weights).min() for curve in curves)
    unit = _error_per_score(least_error, search.data.is_regression)
    if search.problem.size_weight == SIZE_WEIGHT and not np.ptp(search.constraints.costs):
        unit *= min(search.n_features / _NARROW, 1)
    fitness = []
    for masks, errors in curves:
        rise, doubt = mean_and_error(errors - curves[0].errors[0], weights)
        caution = _ROWS_PER_DOUBLING * least_error / len(weights) * np.log2(masks.sum(axis=1))
        fitness.append(search.formula(_smoothed(1 - (rise + _DOUBT * doubt) / unit) + caution, masks))
    return fitness


def _look_like_noise(p_values: np.ndarray) -> bool:
    """Neither the best of them (Bonferroni) nor all together (Fisher) beat chance."""
    together = chdtrc(2 * len(p_values), -2 * np.log(p_values + _TINY).sum())
    return len(p_values) > 0 and min(p_values.min() * len(p_values), together) > _NOISE


def without_lucky_noise(curve: Curve, chosen: int, p_values: np.ndarray, weights: np.ndarray) -> int:
    """A smaller size than the `chosen` one, if all that it leaves out looks like noise and it is not surely worse.

    A useless feature that happens to go with the target in these rows does so in every fold.
    `p_values` is NaN for features that do not count.
    """
    rise, error = mean_and_error(curve.errors - curve.errors[chosen], weights)
    skill, doubt = mean_and_error(1 - curve.errors, weights)
    negligible = _NEGLIGIBLE * np.minimum(skill, 1 - skill)
    will_do = (rise < np.maximum(_SURELY_WORSE * error, negligible)) & (skill > _CLEAR_SIGNAL * doubt)
    for smaller in range(len(curve.masks) - 1, chosen, -1):
        left_out = p_values[~curve.masks[smaller] & ~np.isnan(p_values)]
        if will_do[smaller] and _look_like_noise(left_out):
            return smaller
    return chosen
