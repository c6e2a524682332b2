"""Every metric of one set of predictions, and intervals for them.

The intervals come from a Bayesian bootstrap (Rubin 1981), which redraws the weights of the held-out rows.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.tables.splits import sample
from swarmsift.tables.tasks import Classification, Task

from .registry import metrics_of

N_DRAWS = 1000
_MOST_ROWS = 4000  # more are stood for by a sample, each row of which draws the weight of all that it stands for
Draws = dict[str, np.ndarray]  # plausible values of each metric


class Answers(NamedTuple):
    """One model's, for some rows."""

    predicted: np.ndarray  # labels or values
    probabilities: np.ndarray | None  # (rows, classes)

    def of_rows(self, rows: np.ndarray) -> "Answers":
        return Answers(self.predicted[rows], None if self.probabilities is None else self.probabilities[rows])


def _values(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> Draws:
    values = {}
    for metric in metrics_of(task.name):
        outputs = answers.predicted if metric.needs in ("labels", "values") else answers.probabilities
        assert outputs is not None
        values[metric.name] = metric.value(task, truth, outputs[None], weights)
    return values


def measure(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> dict[str, float]:
    return {name: float(value[0]) for name, value in _values(task, truth, answers, weights[None]).items()}


def _independence(groups: np.ndarray) -> float:
    """The rows of a group err together, so they count for less: Kish's effective sample size over the rows."""
    sizes = np.unique(groups, return_counts=True)[1].astype(float)
    return sizes.sum() / (sizes**2).sum()


def _with_imagined_errors(task: Classification, truth: np.ndarray, answers: Answers) -> tuple[np.ndarray, Answers]:
    """One more row of each class, which gets a wrong label and even odds."""
    assert answers.probabilities is not None
    present, n_classes = np.unique(truth), len(task.classes)
    predicted = np.append(answers.predicted, (present + 1) % n_classes)
    probabilities = np.vstack([answers.probabilities, np.full((len(present), n_classes), 1 / n_classes)])
    return np.append(truth, present), Answers(predicted, probabilities)


def bootstrap(
    task: Task,
    truth: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    rivals: list[Answers],
    rng: np.random.Generator,
) -> list[Draws]:
    """Draws for each rival. They share the row weights, so their differences are paired.

    With classes each rival also gets one imagined error, spread over them, so that a perfect score on few rows has
    an interval too.
    """
    strata = task.strata(truth)
    rows = sample(strata, _MOST_ROWS, rng)
    stands_for = (np.bincount(strata) / np.maximum(np.bincount(strata[rows], minlength=strata.max() + 1), 1))[
        strata[rows]
    ]
    drawn = rng.gamma(stands_for * _independence(groups), size=(N_DRAWS, len(rows))) * weights[rows]
    all_draws = []
    for answers in rivals:
        own_truth, own_answers, own_weights = truth[rows], answers.of_rows(rows), drawn
        on_the_sample = measure(task, own_truth, own_answers, stands_for * weights[rows])
        if isinstance(task, Classification):
            own_truth, own_answers = _with_imagined_errors(task, own_truth, own_answers)
            n_imagined = len(own_truth) - len(rows)
            own_weights = np.hstack([drawn, rng.gamma(1 / n_imagined, size=(N_DRAWS, n_imagined))])
        draws = _values(task, own_truth, own_answers, own_weights)
        on_all = measure(task, truth, answers, weights)
        all_draws.append({name: values + (on_all[name] - on_the_sample[name]) for name, values in draws.items()})
    return all_draws


def interval(value: float, draws: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the draws, widened to hold the measured value, which a perfect one lies beyond."""
    ranked = np.sort(draws)
    tail = len(ranked) // 40
    return min(ranked[tail], value), max(ranked[-1 - tail], value)
