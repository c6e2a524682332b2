"""Metrics and their intervals, from the predictions for held-out rows."""

from typing import NamedTuple

import numpy as np

from swarmsift.metrics.counts import Counts
from swarmsift.metrics.intervals import Draws, bootstrap, interval
from swarmsift.metrics.registry import metrics_of

from .plan import Plan
from .result import Baseline, ClassMetrics, Difference, FoldMetrics, Interval, Metrics
from .streams import Stream
from .validation import HeldOut, Predicted

# Folds share training rows, so their errors are not independent: a plain 95% bound would be too kind.
_SHARE_OF_DRAWS_AT_CHANCE = 0.002


class Assessment(NamedTuple):
    metrics: Metrics
    baseline: Baseline
    judges: dict[str, Metrics]
    beats_chance: bool


def _intervals(values: dict[str, float], draws: Draws) -> dict[str, Interval]:
    return {name: interval(value, draws[name]) for name, value in values.items()}


def _pooled(folds: list[Predicted]) -> np.ndarray:
    return np.concatenate([fold.labels for fold in folds])


class _HeldOutRows:
    def __init__(self, plan: Plan, folds: list[HeldOut]) -> None:
        self.task = plan.test.task if plan.test else plan.task
        self.truth = np.concatenate([fold.truth for fold in folds])
        self._truths = [fold.truth for fold in folds]
        self._groups = np.concatenate([fold.groups for fold in folds])
        self._method = plan.spec.validation.method
        self._rng = Stream.INTERVALS.generator(plan.spec.seed)

    def draws(self, *rivals: list[Predicted]) -> list[Draws]:
        return bootstrap(self.task, self.truth, self._groups, [_pooled(folds) for folds in rivals], self._rng)

    def _values(self, truth: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        weights = np.ones((1, len(truth)))
        metrics = metrics_of(self.task.name)
        return {metric.name: float(metric.value(self.task, truth, labels[None], weights)[0]) for metric in metrics}

    def _by_class(self, labels: np.ndarray) -> dict:
        classes = self.task.classes
        confusion = np.zeros((len(classes), len(classes)), np.int64)
        np.add.at(confusion, (self.truth, labels), 1)
        counts = Counts(confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1))
        shown = np.flatnonzero(counts.actual + counts.predicted)
        per_class = zip(classes, counts.precisions(), counts.recalls(), counts.f_measures(), counts.actual)
        return {
            "labels": [classes[at] for at in shown],
            "confusion_matrix": confusion[np.ix_(shown, shown)].tolist(),
            "per_class": {
                name: ClassMetrics(precision=precision, recall=recall, f_measure=f_measure, support=support)
                for name, precision, recall, f_measure, support in per_class
                if support
            },
        }

    def metrics(self, folds: list[Predicted], draws: Draws) -> Metrics:
        labels = _pooled(folds)
        values = self._values(self.truth, labels)
        per_fold = [
            FoldMetrics(**self._values(truth, fold.labels), n_rows=len(truth), n_features=fold.n_features)
            for truth, fold in zip(self._truths, folds)
        ]
        intervals = _intervals(values, draws)
        return Metrics(**values, **self._by_class(labels), method=self._method, per_fold=per_fold, intervals=intervals)


def assess(plan: Plan, folds: list[HeldOut]) -> Assessment:
    rows = _HeldOutRows(plan, folds)
    with_subset = [fold.subset for fold in folds]
    with_all = [fold.baseline for fold in folds]
    subset_draws, baseline_draws = rows.draws(with_subset, with_all)
    metrics = rows.metrics(with_subset, subset_draws)
    baseline = rows.metrics(with_all, baseline_draws)
    gaps = {name: getattr(metrics, name) - getattr(baseline, name) for name in subset_draws}
    gap_draws = {name: subset_draws[name] - baseline_draws[name] for name in subset_draws}
    difference = Difference(**gaps, intervals=_intervals(gaps, gap_draws))
    judges = {}
    for name in folds[0].judges:
        predicted = [fold.judges[name] for fold in folds]
        judges[name] = rows.metrics(predicted, *rows.draws(predicted))
    chance = rows.task.chance(rows.truth)
    beats_chance = np.mean(subset_draws[chance.metric] <= chance.score) <= _SHARE_OF_DRAWS_AT_CHANCE
    return Assessment(metrics, Baseline(**dict(baseline), difference=difference), judges, bool(beats_chance))
