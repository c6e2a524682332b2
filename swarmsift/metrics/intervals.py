"""Intervals for any metric: a Bayesian bootstrap (Rubin 1981), which redraws the weights of the held-out rows."""

import numpy as np

from swarmsift.tables.tasks import Classification

from .registry import metrics_of

N_DRAWS = 1000
Draws = dict[str, np.ndarray]  # plausible values of each metric


def _weight_of_a_row(groups: np.ndarray) -> float:
    """The rows of a group err together, so they count for less: Kish's effective sample size over the rows."""
    sizes = np.unique(groups, return_counts=True)[1].astype(float)
    return sizes.sum() / (sizes**2).sum()


def bootstrap(
    task: Classification, truth: np.ndarray, groups: np.ndarray, rivals: list[np.ndarray], rng: np.random.Generator
) -> list[Draws]:
    """Draws for each rival's predictions. They share the row weights, so their differences are paired.

    Each rival also gets one imagined error, spread over the classes, so that a perfect score on few rows has an
    interval too.
    """
    # Rows that agree in everything share one draw: a sum of gamma variables is a gamma variable.
    distinct, repeats = np.unique([truth, *rivals], axis=1, return_counts=True)
    row_weights = rng.gamma(repeats * _weight_of_a_row(groups), size=(N_DRAWS, len(repeats)))
    present = np.unique(truth)
    all_truth = np.append(distinct[0], present)
    draws = []
    for predicted in distinct[1:]:
        outputs = np.append(predicted, (present + 1) % len(task.classes))[None]
        weights = np.hstack([row_weights, rng.gamma(1 / len(present), size=(N_DRAWS, len(present)))])
        draws.append({metric.name: metric.value(task, all_truth, outputs, weights) for metric in metrics_of(task.name)})
    return draws


def interval(value: float, draws: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the draws, widened to hold the measured value, which a perfect one lies beyond."""
    ranked = np.sort(draws)
    tail = len(ranked) // 40
    return min(ranked[tail], value), max(ranked[-1 - tail], value)
