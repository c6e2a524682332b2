"""Cross-validates many options a fold at a time, and stops fitting those that are clearly behind."""

import numpy as np

from swarmsift.optimizers.subset_search import SubsetSearch

from .soft_scores import SoftScores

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
        self._soft = SoftScores(search.validator)
        self._credits = np.empty((len(self._masks), 0), np.float32)
        self._rows = np.empty(0, np.int64)
        self._scores = np.zeros(len(self._masks))
        self.fits = 0

    @property
    def running(self) -> np.ndarray:
        return np.isin(np.arange(len(self._scores)), self._running).reshape(self._shape)

    @property
    def scores(self) -> np.ndarray:
        """One that dropped out stays as far behind the leader as it then was."""
        return self._scores.reshape(self._shape)

    def add_fold(self, credits: np.ndarray, rows: np.ndarray) -> None:
        """`credits` is (running options, the fold's held-out `rows`)."""
        running = self._running
        self._credits = np.hstack([self._credits, credits])
        self._rows = np.append(self._rows, rows)
        self.fits += len(running)
        scores = self._soft.scores(self._credits, self._rows)
        self._scores += scores.max() - self._scores[running].max()
        self._scores[running] = scores
        if self._has_enough_rows():
            fitness = self._search.formula(scores, self._masks[running])
            leader = fitness.argmin()
            errors = self._soft.standard_errors(self._credits - self._credits[leader], self._rows)
            close = fitness - fitness[leader] <= _ERRORS_BEHIND * errors + _LEAST_LAG
            self._running = running[close]
            self._credits = self._credits[close]

    def _has_enough_rows(self) -> bool:
        """Where classes count the same, one of a few rows could overturn the standings."""
        if len(self._rows) < _FEWEST_ROWS:
            return False
        sizes = np.bincount(self._search.data.rows.labels[self._rows])
        typical_size = np.quantile(sizes[sizes > 0], 0.5, method="lower")
        return not self._search.validator.metric.balances_classes or bool(typical_size >= _FEWEST_ROWS_OF_A_CLASS)
