"""Ranks features by recursive elimination. Trees see interactions among many useless columns; an SVM's margin
sees what is redundant among a few useful ones."""

import math
from dataclasses import replace

import numpy as np

from swarmsift.models.kernels import forest
from swarmsift.models.scorer import Scorer
from swarmsift.optimizers.constraints import Constraints
from swarmsift.tables.separation import f_scores, per_feature
from swarmsift.tables.splits import sample

_MOST_FOR_TREES = 3000  # beyond this most columns would never be tried, so the F-score makes a first cut
_MOST_FOR_SVM = 200
_MOST_SVM_ROWS = 600
_SVM_SHARES = {"trees": 0.0, "blend": 0.25, "thrifty": 0.25, "margin": 1.0}


def copies(scorer: Scorer, limits: Constraints) -> np.ndarray:
    """The features that repeat a cheaper or earlier one, and so add nothing."""
    rows, seen = scorer.rows, set()
    repeated = np.zeros(len(limits.costs), bool)
    for feature in np.lexsort((limits.costs, ~limits.forced)).tolist():
        cells = hash(rows.matrix[rows.offsets[feature] : rows.offsets[feature + 1]].tobytes())
        repeated[feature] = cells in seen and not limits.forced[feature]
        seen.add(cells)
    return repeated


class Ranker:
    """Sees only the rows `train`."""

    def __init__(
        self, scorer: Scorer, limits: Constraints, repeated: np.ndarray, train: np.ndarray, trees: int, seed: int
    ) -> None:
        self.scorer, self.limits, self.repeated, self.train, self.trees = scorer, limits, repeated, train, trees
        self.seed, labels = seed, scorer.truth[train]
        sizes = np.bincount(labels, minlength=scorer.rows.n_classes)
        self.weights = np.ones(len(sizes)) if scorer.metric == "accuracy" else 1 / np.maximum(sizes, 1)
        self.svm_rows = train[sample(labels, _MOST_SVM_ROWS, np.random.default_rng(seed))]

    def _tree_merit(self, alive: np.ndarray) -> np.ndarray:
        rows = self.scorer.rows
        columns = np.flatnonzero(np.repeat(alive, np.diff(rows.offsets)))
        seed, halt = self.seed + len(columns), self.scorer.control.halt
        trees = math.ceil(self.trees * min(0.3 + len(columns) / 100, 1))  # among few columns, each is tried often
        return per_feature(
            rows, forest.importances(rows.matrix, rows.labels, self.weights, self.train, columns, trees, seed, halt)
        )

    def _svm_merit(self, fitter: Scorer, alive: np.ndarray) -> np.ndarray:
        gamma = 0.5 / (fitter.feature_variances[alive].sum() or 1)
        return np.abs(fitter.sensitivities(alive, np.array([4, gamma] if fitter.classifier == "svm" else [0.25, 0])))

    def _eliminate(self, rank: np.ndarray, merit: np.ndarray, down_to: int, name: str, fitter: Scorer) -> None:
        """In place. A round's merit counts twice as much as all before it."""
        share, costs = _SVM_SHARES[name], self.limits.costs
        while (size := int((alive := rank == 0).sum())) > down_to:
            found = self._tree_merit(alive) ** (1 - share) if share < 1 else np.ones(len(alive))
            found *= self._svm_merit(fitter, alive) ** share if share else 1
            found /= np.sqrt(costs + costs.mean() / 20) if name == "thrifty" else 1
            self.scorer.control.check()
            merit[:] = merit * alive / (2 * merit[alive].sum() or 1) + found / (found.sum() or 1)
            _keep_best(rank, merit + 2 * self.limits.forced, max(int(size * (0.7 if size > 30 else 0.85)), down_to))

    def _rank(self, names: list[str]) -> np.ndarray:
        rank, merit = np.zeros(len(self.repeated), np.int64), np.zeros(len(self.repeated))
        _keep_best(rank, 1.0 - self.repeated, int((~self.repeated).sum()))
        if (rank == 0).sum() > _MOST_FOR_TREES:
            _keep_best(
                rank, np.where(self.limits.forced, np.inf, f_scores(self.scorer.rows, self.train)), _MOST_FOR_TREES
            )
        fitter = self.scorer.trained_on("rank", self.svm_rows, self.svm_rows[:0])
        fitter = (
            fitter
            if fitter.classifier == "linear_svm"
            else replace(fitter, classifier="svm", balanced=fitter.metric != "accuracy")
        )
        self._eliminate(rank, merit, _MOST_FOR_SVM, "trees", fitter)
        ranks = np.tile(rank, (len(names), 1))
        for name, own in zip(names, ranks):
            self._eliminate(own, merit.copy(), 1, name, fitter)
        return ranks.astype(np.int32)

    def ranks(self, names: list[str]) -> dict[str, np.ndarray]:
        """Each feature's place under each named ranker; 0 is best."""
        key = (self.scorer.name, "ranks", names, self.train, self.trees, self.seed)
        return dict(zip(names, self.scorer.control.recall(self._rank, names, key=key)))


def _keep_best(rank: np.ndarray, merit: np.ndarray, count: int) -> None:
    """Features still in the running have rank 0. Those that drop out get their final place."""
    alive = np.flatnonzero(rank == 0)
    rank[alive[np.argsort(-merit[alive], kind="stable")][count:]] = np.arange(count, len(alive))
