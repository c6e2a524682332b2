"""Metrics and their intervals, from the predictions for held-out rows."""

from typing import NamedTuple

import numpy as np

from swarmsift.metrics.counts import METRICS, Counts

from .result import Baseline, ClassMetrics, Difference, FoldMetrics, Interval, Metrics

_DRAWS = 1000


class Predicted(NamedTuple):
    """One outer fold."""

    classes: np.ndarray
    n_features: int


class Assessment:
    def __init__(
        self,
        truths: list[np.ndarray],
        groups: np.ndarray,
        classes: list[str],
        positive: int | None,
        method: str,
        rng: np.random.Generator,
    ) -> None:
        self.truths, self.truth = truths, np.concatenate(truths)
        self.classes, self.positive, self.method, self.rng = classes, positive, method, rng
        # The rows of a group err together, so they count for less: Kish's effective sample size.
        sizes = np.unique(groups, return_counts=True)[1].astype(float)
        self.row_weight = sizes.sum() / (sizes**2).sum()

    def _confusion(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        k = len(self.classes)
        return np.bincount(truth * k + predicted, minlength=k * k).reshape(k, k)

    def _values(self, counts: Counts) -> dict[str, np.ndarray]:
        return {name: counts.metric(name, self.positive) for name in METRICS}

    def draws(self, *models: list[Predicted]) -> list[dict[str, np.ndarray]]:
        """Plausible values of each model's metrics: a Bayesian bootstrap that gives all the same row weights.

        Each model also gets one imagined error, spread over the classes, so that a perfect score on few rows
        has an interval too.
        """
        k, present = len(self.classes), np.unique(self.truth)
        joint = self.truth
        for folds in models:
            joint = joint * k + np.concatenate([fold.classes for fold in folds])
        kinds, counts = np.unique(joint, return_counts=True)
        truth, *predictions = np.unravel_index(kinds, [k] * (len(models) + 1))
        weights, one_hot = self.rng.gamma(counts * self.row_weight, size=(_DRAWS, len(kinds))), np.eye(k)
        drawn = []
        for predicted in predictions:
            imagined = np.zeros((_DRAWS, k))
            imagined[:, present] = self.rng.gamma(1 / len(present), size=(_DRAWS, len(present)))
            hits = (weights * (truth == predicted)) @ one_hot[truth]
            called = weights @ one_hot[predicted] + np.roll(imagined, 1, axis=1)
            drawn.append(self._values(Counts(hits, called, weights @ one_hot[truth] + imagined)))
        return drawn

    def metrics(self, folds: list[Predicted], drawn: dict[str, np.ndarray]) -> Metrics:
        per_fold = np.array([self._confusion(truth, fold.classes) for truth, fold in zip(self.truths, folds)])
        confusion = per_fold.sum(axis=0)
        counts, fold_values = Counts.of_confusion(confusion), self._values(Counts.of_confusion(per_fold))
        values = {name: float(value) for name, value in self._values(counts).items()}
        shown = np.flatnonzero(counts.actual + counts.predicted)
        per_class = zip(self.classes, counts.precisions(), counts.recalls(), counts.f_measures(), counts.actual)
        return Metrics(
            **values,
            method=self.method,
            labels=[self.classes[at] for at in shown],
            confusion_matrix=confusion[np.ix_(shown, shown)].tolist(),
            per_class={
                name: ClassMetrics(precision=precision, recall=recall, f_measure=f_measure, support=support)
                for name, precision, recall, f_measure, support in per_class
                if support
            },
            per_fold=[
                FoldMetrics(
                    **{name: fold_values[name][at] for name in METRICS},
                    n_rows=len(fold.classes),
                    n_features=fold.n_features,
                )
                for at, fold in enumerate(folds)
            ],
            intervals=_intervals(values, drawn),
        )

    def baseline(
        self,
        folds: list[Predicted],
        drawn: dict[str, np.ndarray],
        subset: Metrics,
        subset_drawn: dict[str, np.ndarray],
    ) -> Baseline:
        metrics = self.metrics(folds, drawn)
        gaps = {name: getattr(subset, name) - getattr(metrics, name) for name in METRICS}
        intervals = _intervals(gaps, {name: subset_drawn[name] - drawn[name] for name in METRICS})
        return Baseline(**dict(metrics), difference=Difference(**gaps, intervals=intervals))


def _intervals(values: dict[str, float], drawn: dict[str, np.ndarray]) -> dict[str, Interval]:
    ranked, tail = np.sort([drawn[name] for name in values], axis=1), _DRAWS // 40
    return {
        name: (min(row[tail], value), max(row[-1 - tail], value)) for (name, value), row in zip(values.items(), ranked)
    }
