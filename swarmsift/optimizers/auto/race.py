"""Cross-validates many recipes a fold at a time, and stops fitting those that are clearly behind."""

import numpy as np

from swarmsift.optimizers.subset_search import SubsetSearch

from .soft_scores import soft_metric, standard_errors

_ERRORS_BEHIND = 2.0
_LEAST_LAG = 0.01
_FEWEST_ROWS = 40


class Race:
    """A recipe is a route, a size and a parameter point. `masks` is (routes, sizes, features)."""

    def __init__(self, search: SubsetSearch, masks: np.ndarray, n_points: int) -> None:
        self._search, self._shape = search, (*masks.shape[:2], n_points)
        self._masks = np.repeat(masks.reshape(-1, masks.shape[-1]), n_points, axis=0)
        self._runners = np.arange(len(self._masks))
        self._earned, self._truth = np.empty((len(self._runners), 0), np.float32), np.empty(0, np.int64)
        self._scores, self.fits = np.zeros(len(self._runners)), 0

    @property
    def running(self) -> np.ndarray:
        return np.isin(np.arange(len(self._scores)), self._runners).reshape(self._shape)

    @property
    def scores(self) -> np.ndarray:
        """One that dropped out stays as far behind the leader as it then was."""
        return self._scores.reshape(self._shape)

    def add_fold(self, earned: np.ndarray, truth: np.ndarray) -> None:
        """`earned` has a row for each running recipe."""
        scorer, runners = self._search.scorer, self._runners
        self._earned, self._truth = np.hstack([self._earned, earned]), np.append(self._truth, truth)
        scores = soft_metric(scorer, self._earned, self._truth)
        fitness = self._search.formula(scores, self._masks[runners])
        leader = fitness.argmin()
        self._scores += scores.max() - self._scores[runners].max()
        self._scores[runners], self.fits = scores, self.fits + len(runners)
        if len(self._truth) >= _FEWEST_ROWS and self._every_class_counts():
            errors = standard_errors(scorer, self._earned - self._earned[leader], self._truth)
            close = fitness - fitness[leader] <= _ERRORS_BEHIND * errors + _LEAST_LAG
            self._runners, self._earned = runners[close], self._earned[close]

    def _every_class_counts(self) -> bool:
        """A class of a few rows could overturn the standings, unless the metric ignores classes."""
        sizes = np.bincount(self._truth)
        return self._search.scorer.metric == "accuracy" or bool(
            np.quantile(sizes[sizes > 0], 0.5, method="lower") >= 10
        )
