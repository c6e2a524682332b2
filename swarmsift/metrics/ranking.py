"""The base of the metrics that ask how well scores put the rows of a class above all the others.

They judge the positive class if there is one, even beside a class that only a test table has. Otherwise they are the
mean over the classes that have rows.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from swarmsift.tables.tasks import Classification

from .contract import Metric

_MOST_SORTED_CELLS = 2**20  # at a time, unless one class has more
_WEIGHTINGS_AT_A_TIME = 128  # their running sums stay in the first-level cache


def _judged_classes(task: Classification, truth: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(truth)) if task.positive is None else np.array([task.positive])


def _orders(scores: np.ndarray) -> np.ndarray:
    """`argsort` along the last axis. A float32 and its row fit in one integer, and sorting those is quicker."""
    from .kernels.sweeps import ROW_BITS, sort_keys  # reading a result must not load Numba

    if scores.dtype != np.float32:
        return scores.argsort()
    flat = scores.reshape(-1, scores.shape[-1])
    keys = np.empty(flat.shape, np.int64)
    sort_keys(flat.view(np.int32), keys)
    keys.sort()
    keys &= 2**ROW_BITS - 1
    return keys.reshape(scores.shape)


def _sorted(outputs: np.ndarray, truth: np.ndarray, classes: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """The first arguments of a sweep, for a few classes at a time."""
    step = max(_MOST_SORTED_CELLS // outputs[:, :, 0].size, 1)
    for start in range(0, len(classes), step):
        some = classes[start : start + step]
        scores = np.ascontiguousarray(outputs.transpose(0, 2, 1)[:, some])
        yield scores.astype(float, copy=False), _orders(scores), np.ascontiguousarray(truth, np.int64), some


class Curves(NamedTuple):
    """What ROC and precision-recall curves add up to. Each is (judged classes, cases), and rows count by weight."""

    members: np.ndarray  # the rows in the class
    others: np.ndarray
    pairs_won: np.ndarray  # the pairs of a member and another in which the member scores higher; a tie is half
    precisions: np.ndarray  # summed over the members: their share of the rows that score at least as high

    @classmethod
    def of(cls, task: Classification, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> Self:
        sweep = _of_candidates if len(weights) == 1 else _of_weightings
        parts = [sweep(ranked, weights) for ranked in _sorted(outputs, truth, _judged_classes(task, truth))]
        return cls(*np.concatenate(parts, axis=1))


def _of_candidates(ranked: tuple[np.ndarray, ...], weights: np.ndarray) -> np.ndarray:
    from .kernels.sweeps import sweep_candidates

    n_candidates, n_classes, _ = ranked[0].shape
    sums = np.empty((len(Curves._fields), n_classes, n_candidates))
    sweep_candidates(*ranked, np.ascontiguousarray(weights[0], float), sums)
    return sums


def _of_weightings(ranked: tuple[np.ndarray, ...], weights: np.ndarray) -> np.ndarray:
    from .kernels.sweeps import sweep_weightings

    n_classes = ranked[0].shape[1]
    parts = []
    for start in range(0, len(weights), _WEIGHTINGS_AT_A_TIME):
        some = weights[start : start + _WEIGHTINGS_AT_A_TIME]
        parts.append(np.zeros((len(Curves._fields), n_classes, len(some))))
        sweep_weightings(*ranked, np.ascontiguousarray(some.T, float), parts[-1])
    return np.concatenate(parts, axis=2)


class RankingMetric(Metric):
    task = Classification.name
    needs = "scores"
    balances_classes = True

    @abstractmethod
    def of_each_class(self, curves: Curves) -> np.ndarray: ...

    def of_curves(self, curves: Curves) -> np.ndarray:
        # Along a contiguous axis, the order of the sum is the same for any number of cases.
        return np.ascontiguousarray(self.of_each_class(curves).T).mean(axis=1)

    def value(self, task: Classification, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.of_curves(Curves.of(task, truth, outputs, weights))
