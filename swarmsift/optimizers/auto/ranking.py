"""Ranks features by recursive elimination, for the job's model if a fit of it can tell what they give.

Where it cannot do so alone, trees see interactions among many useless columns, and an SVM's margin sees what is
redundant among a few useful ones.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from swarmsift.models.contract import RankingModel
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels import forest
from swarmsift.models.registry import models
from swarmsift.optimizers.constraints import Constraints
from swarmsift.tables.separation import per_feature
from swarmsift.tables.splits import sample

_MOST_RANKED = 3000  # beyond this most columns would never be tried, so the univariate score makes a first cut
_MOST_FOR_A_MARGIN = 200
_MOST_TREE_ROWS = 6000
_STAND_IN = "svm"  # ranks for a model that cannot


class Criterion(NamedTuple):
    """A feature's merit is a weighted geometric mean of its importance to trees and to the model."""

    model_weight: float
    per_cost: bool = False


TREES = Criterion(0.0)
BLEND = Criterion(0.25)
MODEL = Criterion(1.0)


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

    @property
    def model_ranks_alone(self) -> bool:
        model = self.validator.model
        return isinstance(model, RankingModel) and model.ranks_alone

    @property
    def _most_for_the_model(self) -> int:
        return _MOST_RANKED if self.model_ranks_alone else _MOST_FOR_A_MARGIN

    def fits(self, criteria: list[Criterion]) -> int:
        """The models that `ranks` trains."""
        n_rounds = len(_elimination_sizes(min(int((~self.copies).sum()), self._most_for_the_model), 1))
        return n_rounds * sum(criterion.model_weight > 0 for criterion in criteria)

    def ranks(self, criteria: list[Criterion]) -> dict[Criterion, np.ndarray]:
        """Each feature's place under each criterion; 0 is best."""
        key = self.validator.name, "ranks", criteria, self.train, self.trees, self.seed
        return dict(zip(criteria, self.validator.control.recall(self._rank, criteria, key=key)))

    def _rank(self, criteria: list[Criterion]) -> np.ndarray:
        rank = np.zeros(len(self.copies), np.int64)
        merit = np.zeros(len(self.copies))
        _keep_best(rank, 1.0 - self.copies, int((~self.copies).sum()))
        if (rank == 0).sum() > _MOST_RANKED:
            scores = self.validator.data.univariate_scores(self.train)
            _keep_best(rank, np.where(self.limits.forced, np.inf, scores), _MOST_RANKED)
        self._eliminate(rank, merit, self._most_for_the_model, TREES)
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
        if criterion.model_weight < 1:
            merit *= self._tree_merit(alive) ** (1 - criterion.model_weight)
        if criterion.model_weight > 0:
            merit *= self._model_merit(alive) ** criterion.model_weight
        if criterion.per_cost:
            costs = self.limits.costs
            merit /= np.sqrt(costs + costs.mean() / 20)  # the addition keeps a free feature's merit finite
        return merit

    def _tree_merit(self, alive: np.ndarray) -> np.ndarray:
        rows = self.validator.data.plain_rows
        columns = np.flatnonzero(np.repeat(alive, np.diff(rows.offsets)))
        trees = math.ceil(self.trees * min(0.3 + len(columns) / 100, 1))  # among few columns, each is tried often
        labels, train, class_weights = self._tree_rows
        seed, halt = self.seed + len(columns), self.validator.control.halt
        gains = forest.importances(rows.matrix, labels, class_weights, train, columns, trees, seed, halt)
        return per_feature(rows.offsets, gains)

    @cached_property
    def _strata(self) -> np.ndarray:
        return self.validator.data.task.strata(self.validator.data.truth)

    def _sample(self, most: int) -> np.ndarray:
        return self.train[sample(self._strata[self.train], most, np.random.default_rng(self.seed))]

    @cached_property
    def _tree_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The trees' labels, rows and class weights. They part a number's bands, and draw weighty rows more often."""
        train = self._sample(_MOST_TREE_ROWS)
        weights = self.validator.data.rows.weights[train]
        if np.ptp(weights):
            train = np.random.default_rng(self.seed).choice(train, len(train), p=weights / weights.sum())
        sizes = np.bincount(self._strata[train], minlength=self._strata.max() + 1)
        balances = self.validator.metric.balances_classes
        return self._strata, train, 1 / np.maximum(sizes, 1) if balances else np.ones(len(sizes))

    @cached_property
    def _model_and_rows(self) -> tuple[RankingModel, FoldedRows]:
        data, model = self.validator.data, self.validator.model
        if not isinstance(model, RankingModel):
            model = cast(RankingModel, models(data.task.name)[_STAND_IN])
            data = replace(data, balanced=self.validator.metric.balances_classes)
        return model, data.single_split(self._sample(model.most_ranking_rows))

    def _model_merit(self, alive: np.ndarray) -> np.ndarray:
        model, data = self._model_and_rows
        return model.importances(data, alive, self.validator.control)
