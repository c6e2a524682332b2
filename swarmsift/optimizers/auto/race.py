"""Cross-validates many options a fold at a time, and stops fitting those that are clearly behind."""

import numpy as np

from swarmsift.optimizers.subset_search import SubsetSearch

from .soft_scores import soft_metric, standard_errors

# An option drops out when it trails the leader by this many standard errors and this much more.
_ERRORS_BEHIND = 2.0
_LEAST_LAG = 0.01
# Below these, a standard error is itself too rough to act on.
_FEWEST_ROWS = 40
_FEWEST_ROWS_OF_A_CLASS = 10


class Race:
    """An option is a route, a size and a parameter point. `masks` is (routes, sizes, features)."""

    def __init__(self, search: SubsetSearch, masks: np.ndarray, n_points: int) -> None:
        self._search = search
        self._shape = (*masks.shape[:2], n_points)
        self._masks = np.repeat(masks.reshape(-1, masks.shape[-1]), n_points, axis=0)
        self._running = np.arange(len(self._masks))
        self._hits = np.empty((len(self._masks), 0), np.float32)
        self._truth = np.empty(0, np.int64)
        self._scores = np.zeros(len(self._masks))
        self.fits = 0

    @property
    def running(self) -> np.ndarray:
        return np.isin(np.arange(len(self._scores)), self._running).reshape(self._shape)

    @property
    def scores(self) -> np.ndarray:
        """One that dropped out stays as far behind the leader as it then was."""
        return self._scores.reshape(self._shape)

    def add_fold(self, hits: np.ndarray, truth: np.ndarray) -> None:
        """`hits` has a row for each running option."""
        validator, running = self._search.validator, self._running
        self._hits = np.hstack([self._hits, hits])
        self._truth = np.append(self._truth, truth)
        self.fits += len(running)
        scores = soft_metric(validator, self._hits, self._truth)
        self._scores += scores.max() - self._scores[running].max()
        self._scores[running] = scores
        if self._has_enough_rows():
            fitness = self._search.formula(scores, self._masks[running])
            leader = fitness.argmin()
            errors = standard_errors(validator, self._hits - self._hits[leader], self._truth)
            close = fitness - fitness[leader] <= _ERRORS_BEHIND * errors + _LEAST_LAG
            self._running = running[close]
            self._hits = self._hits[close]

    def _has_enough_rows(self) -> bool:
        """Where classes count the same, one of a few rows could overturn the standings."""
        if len(self._truth) < _FEWEST_ROWS:
            return False
        sizes = np.bincount(self._truth)
        typical_size = np.quantile(sizes[sizes > 0], 0.5, method="lower")
        return not self._search.validator.metric.balances_classes or bool(typical_size >= _FEWEST_ROWS_OF_A_CLASS)
