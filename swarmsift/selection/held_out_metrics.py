"""Metrics and their intervals, from the predictions for held-out rows."""

from typing import NamedTuple

import numpy as np

from swarmsift.metrics.contract import Metric
from swarmsift.metrics.counts import Counts
from swarmsift.metrics.intervals import Answers, Draws, bootstrap, for_the_delivered_model, interval, measure
from swarmsift.metrics.registry import metrics as all_metrics
from swarmsift.tables.tasks import Chance, Classification

from .plan import Plan
from .result import Baseline, ClassMetrics, Difference, FoldMetrics, Interval, Metrics
from .streams import Stream
from .validation import HeldOut, Predicted

# Folds share training rows, so their errors are not independent: a plain 95% bound would be too kind.
_SHARE_OF_DRAWS_AT_CHANCE = 0.002
# Pairing takes out the rows' luck, but not that of training and tuning two models, which is taken to be as large.
_SPREAD_OF_A_DIFFERENCE = 2**0.5


class Assessment(NamedTuple):
    metrics: Metrics
    baseline: Baseline
    judges: dict[str, Metrics]
    unbeaten_chance: Chance | None  # what guessing scores, unless the subset clearly does better


def _intervals(values: dict[str, float], draws: Draws) -> dict[str, Interval]:
    return {name: interval(values[name], own) for name, own in draws.items()}


def _pooled(folds: list[Predicted]) -> Answers:
    probabilities = [fold.probabilities for fold in folds if fold.probabilities is not None]
    return Answers(
        np.concatenate([fold.predicted for fold in folds]), np.vstack(probabilities) if probabilities else None
    )


class _HeldOutRows:
    def __init__(self, plan: Plan, folds: list[HeldOut]) -> None:
        self.task = plan.test.task if plan.test else plan.task
        self._targets = [fold.target for fold in folds]
        self.truth = np.concatenate([target.truth for target in self._targets])
        self._weights = np.concatenate([target.weights for target in self._targets])
        self._groups = np.concatenate([fold.groups for fold in folds])  # a row that is tested again joins its group
        self._method = plan.spec.validation.method
        # The fewer of the rows are tested, the more their own doubt outweighs that about the model.
        n_tested = len(np.unique(np.concatenate([target.rows for target in self._targets])))
        self._n_model_rows = np.inf if plan.test else len(plan.rows) ** 2 / n_tested
        self._rng = Stream.INTERVALS.generator(plan.spec.seed)

    def draws(self, *rivals: list[Predicted], only: Metric | None = None) -> list[Draws]:
        answers = [_pooled(folds) for folds in rivals]
        return bootstrap(self.task, self.truth, self._weights, self._groups, answers, self._rng, only)

    def values(self, folds: list[Predicted]) -> dict[str, float]:
        return measure(self.task, self.truth, _pooled(folds), self._weights)

    def intervals(self, values: dict[str, float], draws: Draws) -> dict[str, Interval]:
        """For the delivered model."""
        spread = {
            name: for_the_delivered_model(all_metrics()[name], values[name], own, self._n_model_rows)
            for name, own in draws.items()
        }
        return _intervals(values, spread)

    def _by_class(self, task: Classification, labels: np.ndarray) -> dict:
        """The confusion matrix and the support count rows, whatever their weights."""
        n_classes = len(task.classes)
        confusion = np.bincount(self.truth * n_classes + labels, minlength=n_classes**2).reshape(n_classes, n_classes)
        shown = np.flatnonzero(confusion.sum(axis=0) + confusion.sum(axis=1))
        counts = Counts.of(n_classes, self.truth, labels[None], self._weights[None])
        per_class = zip(counts.precisions()[0], counts.recalls()[0], counts.f_measures()[0], confusion.sum(axis=1))
        return {
            "labels": [task.classes[at] for at in shown],
            "confusion_matrix": confusion[np.ix_(shown, shown)].tolist(),
            "per_class": {
                name: ClassMetrics(precision=precision, recall=recall, f_measure=f_measure, support=support)
                for name, (precision, recall, f_measure, support) in zip(task.classes, per_class)
                if support
            },
        }

    def metrics(self, folds: list[Predicted], draws: Draws) -> Metrics:
        answers = _pooled(folds)
        values = self.values(folds)
        per_fold = [
            FoldMetrics(
                **measure(self.task, target.truth, _pooled([fold]), target.weights),
                n_rows=len(target.truth),
                n_features=fold.n_features,
            )
            for target, fold in zip(self._targets, folds)
        ]
        by_class = self._by_class(self.task, answers.predicted) if isinstance(self.task, Classification) else {}
        return Metrics(
            **values, **by_class, method=self._method, per_fold=per_fold, intervals=self.intervals(values, draws)
        )


def scores_with_intervals(
    plan: Plan, folds: list[HeldOut], rivals: list[list[Predicted]]
) -> list[tuple[float, Interval]]:
    """Of the job's metric, for other predictions of the same rows."""
    rows, name = _HeldOutRows(plan, folds), plan.metric.name
    measured = zip(map(rows.values, rivals), rows.draws(*rivals, only=plan.metric))
    return [(values[name], rows.intervals(values, draws)[name]) for values, draws in measured]


def assess(plan: Plan, folds: list[HeldOut]) -> Assessment:
    rows = _HeldOutRows(plan, folds)
    with_subset = [fold.subset for fold in folds]
    with_all = [fold.baseline for fold in folds]
    subset_draws, baseline_draws = rows.draws(with_subset, with_all)
    metrics = rows.metrics(with_subset, subset_draws)
    baseline = rows.metrics(with_all, baseline_draws)
    gaps = {name: getattr(metrics, name) - getattr(baseline, name) for name in subset_draws}
    spread = 1 if plan.test else _SPREAD_OF_A_DIFFERENCE
    gap_draws = {name: gap + spread * (subset_draws[name] - baseline_draws[name] - gap) for name, gap in gaps.items()}
    difference = Difference(**gaps, intervals=_intervals(gaps, gap_draws))
    judges = {}
    for name in folds[0].judges:
        predicted = [fold.judges[name] for fold in folds]
        judges[name] = rows.metrics(predicted, *rows.draws(predicted))
    chance = rows.task.chance(rows.truth)
    beats_chance = np.mean(subset_draws[chance.metric] <= chance.score) <= _SHARE_OF_DRAWS_AT_CHANCE
    return Assessment(
        metrics, Baseline(**dict(baseline), difference=difference), judges, None if beats_chance else chance
    )
