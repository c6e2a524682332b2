"""Ranks features by recursive elimination. Trees see interactions among many useless columns; an SVM's margin
sees what is redundant among a few useful ones."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels import forest
from swarmsift.models.svm.model import RbfSvm, SupportVectorMachine
from swarmsift.optimizers.constraints import Constraints
from swarmsift.tables.separation import per_feature
from swarmsift.tables.splits import sample

_MOST_FOR_TREES = 3000  # beyond this most columns would never be tried, so the univariate score makes a first cut
_MOST_FOR_SVM = 200  # among more, a margin drowns in the useless ones
_MOST_SVM_ROWS = 600


class Criterion(NamedTuple):
    """A feature's merit is a weighted geometric mean of its tree importance and its share of the margin."""

    margin_weight: float
    per_cost: bool = False


TREES = Criterion(0.0)
BLEND = Criterion(0.25)
MARGIN = Criterion(1.0)


def exact_copies(data: FoldedRows, limits: Constraints) -> np.ndarray:
    """The features that repeat a cheaper or earlier one, and so add nothing."""
    matrix, offsets = data.rows.matrix, data.rows.offsets
    seen = set()
    copies = np.zeros(data.n_features, bool)
    for feature in np.lexsort((limits.costs, ~limits.forced)).tolist():
        cells = hash(matrix[offsets[feature] : offsets[feature + 1]].tobytes())
        copies[feature] = cells in seen and not limits.forced[feature]
        seen.add(cells)
    return copies


def _elimination_sizes(size: int, down_to: int) -> list[int]:
    """How many features stay after each round. The last few leave slowly."""
    sizes = []
    while size > down_to:
        size = max(int(size * (0.7 if size > 30 else 0.85)), down_to)
        sizes.append(size)
    return sizes


def _keep_best(rank: np.ndarray, merit: np.ndarray, count: int) -> None:
    """Features still in the running have rank 0. Those that drop out get their final place."""
    alive = np.flatnonzero(rank == 0)
    rank[alive[np.argsort(-merit[alive], kind="stable")][count:]] = np.arange(count, len(alive))


@dataclass(frozen=True)
class Ranker:
    """Sees only the rows `train`."""

    validator: CrossValidator
    limits: Constraints
    copies: np.ndarray
    train: np.ndarray
    trees: int
    seed: int

    def fits(self, criteria: list[Criterion]) -> int:
        """The SVMs that `ranks` trains."""
        n_rounds = len(_elimination_sizes(min(int((~self.copies).sum()), _MOST_FOR_SVM), 1))
        return n_rounds * sum(criterion.margin_weight > 0 for criterion in criteria)

    def ranks(self, criteria: list[Criterion]) -> dict[Criterion, np.ndarray]:
        """Each feature's place under each criterion; 0 is best."""
        key = self.validator.name, "ranks", criteria, self.train, self.trees, self.seed
        return dict(zip(criteria, self.validator.control.recall(self._rank, criteria, key=key)))

    def _rank(self, criteria: list[Criterion]) -> np.ndarray:
        rank = np.zeros(len(self.copies), np.int64)
        merit = np.zeros(len(self.copies))
        _keep_best(rank, 1.0 - self.copies, int((~self.copies).sum()))
        if (rank == 0).sum() > _MOST_FOR_TREES:
            scores = self.validator.data.univariate_scores(self.train)
            _keep_best(rank, np.where(self.limits.forced, np.inf, scores), _MOST_FOR_TREES)
        self._eliminate(rank, merit, _MOST_FOR_SVM, TREES)
        ranks = np.tile(rank, (len(criteria), 1))
        for criterion, own in zip(criteria, ranks):
            self._eliminate(own, merit.copy(), 1, criterion)
        return ranks.astype(np.int32)

    def _eliminate(self, rank: np.ndarray, merit: np.ndarray, down_to: int, criterion: Criterion) -> None:
        """In place. A round's merit counts twice as much as all before it."""
        for size in _elimination_sizes(int((rank == 0).sum()), down_to):
            alive = rank == 0
            found = self._merit(alive, criterion)
            self.validator.control.check()
            merit[:] = merit * alive / (2 * merit[alive].sum() or 1) + found / (found.sum() or 1)
            _keep_best(rank, merit + 2 * self.limits.forced, size)

    def _merit(self, alive: np.ndarray, criterion: Criterion) -> np.ndarray:
        merit = np.ones(len(alive))
        if criterion.margin_weight < 1:
            merit *= self._tree_merit(alive) ** (1 - criterion.margin_weight)
        if criterion.margin_weight > 0:
            merit *= self._margin_merit(alive) ** criterion.margin_weight
        if criterion.per_cost:
            costs = self.limits.costs
            merit /= np.sqrt(costs + costs.mean() / 20)  # the addition keeps a free feature's merit finite
        return merit

    def _tree_merit(self, alive: np.ndarray) -> np.ndarray:
        data = self.validator.data
        rows = data.rows
        columns = np.flatnonzero(data.columns_of(alive))
        trees = math.ceil(self.trees * min(0.3 + len(columns) / 100, 1))  # among few columns, each is tried often
        sizes = np.bincount(data.truth[self.train], minlength=rows.n_classes)
        weights = 1 / np.maximum(sizes, 1) if self.validator.metric.balances_classes else np.ones(len(sizes))
        seed, halt = self.seed + len(columns), self.validator.control.halt
        gains = forest.importances(rows.matrix, rows.labels, weights, self.train, columns, trees, seed, halt)
        return per_feature(rows.offsets, gains)

    @cached_property
    def _svm(self) -> tuple[SupportVectorMachine, FoldedRows]:
        """The job's own model if that is an SVM, and its training rows."""
        data, model = self.validator.data, self.validator.model
        strata = data.task.strata(data.truth)[self.train]
        rows = data.single_split(self.train[sample(strata, _MOST_SVM_ROWS, np.random.default_rng(self.seed))])
        if isinstance(model, SupportVectorMachine):
            return model, rows
        return RbfSvm(), replace(rows, balanced=self.validator.metric.balances_classes)

    def _margin_merit(self, alive: np.ndarray) -> np.ndarray:
        model, data = self._svm
        parameters = model.ranking_parameters(data.feature_variances[alive].sum() or 1)
        return np.abs(model.sensitivities(data, alive, parameters, self.validator.control))
