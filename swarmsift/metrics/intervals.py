"""Every metric of one set of predictions, and intervals for them.

The intervals come from a Bayesian bootstrap (Rubin 1981), which redraws the weights of the held-out rows.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from swarmsift.tables.tasks import Classification, Task

from .contract import Metric
from .counts import Counts, LabelMetric
from .ranking import Curves, RankingMetric
from .registry import metrics, metrics_of

N_DRAWS = 1000
_MOST_ROWS = 4000  # more are stood for by a sample, each row of which draws the weight of all that it stands for
_BLOCKS = 8  # the weights are drawn in parts, so that they are never in memory twice
# An interval for a model of n rows reaches 1 + these / n times as far. They are fitted to the measured coverage.
_ROWS_OF_DOUBT_UPWARDS = 95
_ROWS_OF_DOUBT_DOWNWARDS = 30
_MOST_WIDENING = 2
Draws = dict[str, np.ndarray]  # plausible values of each metric


class Answers(NamedTuple):
    """One model's, for some rows."""

    predicted: np.ndarray  # labels or values
    probabilities: np.ndarray | None  # (rows, classes)

    def of_rows(self, rows: np.ndarray) -> "Answers":
        return Answers(self.predicted[rows], None if self.probabilities is None else self.probabilities[rows])


def _values(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray, only: Metric | None = None) -> Draws:
    """The rows are counted once and sorted once, for all metrics and weightings."""
    wanted = [only] if only else metrics_of(task.name)
    predicted = answers.predicted[None]
    if not isinstance(task, Classification):
        return {metric.name: metric.value(task, truth, predicted, weights) for metric in wanted}
    assert answers.probabilities is not None
    probabilities = answers.probabilities[None]
    counts = cache(lambda: Counts.of(len(task.classes), truth, predicted, weights))
    curves = cache(lambda: Curves.of(task, truth, probabilities, weights))

    def value(metric: Metric) -> np.ndarray:
        if isinstance(metric, LabelMetric):
            return metric.of_counts(counts(), task.positive)
        if isinstance(metric, RankingMetric):
            return metric.of_curves(curves())
        return metric.value(task, truth, predicted if metric.needs == "labels" else probabilities, weights)

    return {metric.name: value(metric) for metric in wanted}


def measure(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> dict[str, float]:
    return {name: float(value[0]) for name, value in _values(task, truth, answers, weights[None]).items()}


def _independence(groups: np.ndarray) -> float:
    """The rows of a group err together, so they count for less: Kish's effective sample size over the rows."""
    sizes = np.unique(groups, return_counts=True)[1].astype(float)
    return sizes.sum() / (sizes**2).sum()


def _of_a_typical_outsider(label: int, truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The probabilities of the median row among those of other classes, or without any, even odds."""
    outsiders = np.flatnonzero(truth != label)
    if not len(outsiders):
        return np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    middle = len(outsiders) // 2
    return probabilities[outsiders[probabilities[outsiders, label].argpartition(middle)[middle]]]


def _with_imagined_errors(task: Classification, truth: np.ndarray, answers: Answers) -> tuple[np.ndarray, Answers]:
    """One more row of each class, which gets a wrong label and is scored as if it were of another class."""
    assert answers.probabilities is not None
    present, n_classes = np.unique(truth), len(task.classes)
    predicted = np.append(answers.predicted, (present + 1) % n_classes)
    imagined = [_of_a_typical_outsider(label, truth, answers.probabilities) for label in present]
    probabilities = np.vstack([answers.probabilities, *imagined])
    return np.append(truth, present), Answers(predicted, probabilities)


def _within_bounds(metric: Metric, values: np.ndarray) -> np.ndarray:
    return np.clip(values, metric.lowest, 1 if metric.greater_is_better else np.inf)


def _recentred(draws: Draws, on_the_sample: dict[str, float], on_all: dict[str, float]) -> Draws:
    """Moves a sample's draws to the value of all the rows, but not beyond what a metric can be."""
    return {
        name: _within_bounds(metrics()[name], values + (on_all[name] - on_the_sample[name]))
        for name, values in draws.items()
    }


def for_the_delivered_model(metric: Metric, value: float, draws: np.ndarray, n_rows: float) -> np.ndarray:
    """Spreads draws that describe the tested models, for one that is trained anew on all `n_rows`.

    That has its own luck, which fades as rows are added, and more rows, so it is likelier to be better than worse.
    An error of values is as likely to be worse, since a few far-out rows can spoil it.
    """
    is_better = (draws > value) == metric.greater_is_better
    doubt = np.where(is_better | (metric.needs == "values"), _ROWS_OF_DOUBT_UPWARDS, _ROWS_OF_DOUBT_DOWNWARDS)
    return _within_bounds(metric, value + (draws - value) * np.minimum(1 + doubt / n_rows, _MOST_WIDENING))


def bootstrap(
    task: Task,
    truth: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    rivals: list[Answers],
    rng: np.random.Generator,
    only: Metric | None = None,
) -> list[Draws]:
    """Draws for each rival. They share the row weights, so their differences are paired.

    With classes each rival also gets one imagined error, spread over them, so that a perfect score on few rows has
    an interval too.
    """
    from swarmsift.tables.splits import sample  # reading a result must not load Numba

    strata = task.strata(truth)
    rows = sample(strata, _MOST_ROWS, rng)
    sampled = strata[rows]
    stands_for = np.bincount(strata)[sampled] / np.bincount(sampled)[sampled]
    n_imagined = len(np.unique(sampled)) if isinstance(task, Classification) else 0
    drawn = np.empty((N_DRAWS, len(rows) + n_imagined))
    shapes = stands_for * _independence(groups)
    for some in np.array_split(drawn, _BLOCKS):
        np.multiply(rng.standard_gamma(shapes, (len(some), len(rows))), weights[rows], out=some[:, : len(rows)])
    all_draws = []
    for answers in rivals:
        on_the_sample = truth[rows], answers.of_rows(rows)
        if isinstance(task, Classification):
            drawn[:, len(rows) :] = rng.standard_gamma(1 / n_imagined, (N_DRAWS, n_imagined))
            draws = _values(task, *_with_imagined_errors(task, *on_the_sample), drawn, only)
        else:
            draws = _values(task, *on_the_sample, drawn, only)
        if len(rows) < len(truth):
            of_sample = measure(task, *on_the_sample, stands_for * weights[rows])
            draws = _recentred(draws, of_sample, measure(task, truth, answers, weights))
        all_draws.append(draws)
    return all_draws


def interval(value: float, draws: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the draws, widened to hold the measured value, which a perfect one lies beyond."""
    ranked = np.sort(draws)
    tail = len(ranked) // 40
    return min(ranked[tail], value), max(ranked[-1 - tail], value)
