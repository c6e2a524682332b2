"""The three quick models on one split of the rows, and a forest on the same columns."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels import forest
from swarmsift.tables.tasks import FEWEST_ROWS_OF_FULL_WEIGHT

from .association import MOST_PAIRED, in_a_pair
from .boosted_trees import stepped
from .columns import Columns, ColumnSource
from .kernel_ridge import smooth
from .ridge import Opinion, linear
from .targets import Targets

_FALSE_ALARMS = 0.05  # the chance that some pair of useless columns passes for one that matters
_HALF_SHARE_OF_PAIRS = 30  # pairs whose squared z-scores add up to this get half as much say as a model
_FOREST_ROWS = 500  # with more rows than this, a forest gets fewer trees


def shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / (amounts.sum() or 1)


@dataclass(frozen=True)
class Panel:
    """Masks and importances are over the features. Use it under `one_blas_thread`."""

    columns: Columns  # of the training rows, shuffled, and then the held-out ones
    targets: np.ndarray  # of the training rows, as are the next two
    weights: np.ndarray
    strata: np.ndarray
    seed: int

    @classmethod
    def of(
        cls,
        data: FoldedRows,
        source: ColumnSource,
        targets: Targets,
        mask: np.ndarray,
        split: tuple[np.ndarray, np.ndarray],
        seed: int,
    ) -> Self:
        train, held = split
        train = np.random.default_rng(seed).permutation(train)
        values, weights = targets.values[train], data.rows.weights[train]
        columns = source.for_split(mask, np.append(train, held), values, weights)
        return cls(columns, values, weights, data.task.strata(data.truth)[train], seed)

    def opinion(self, mask: np.ndarray, merits: np.ndarray | None = None) -> Opinion:
        """The three models' shares of importance, summed, and the mean of their predictions.

        `merits` is what earlier fits made of the features. Without it the kernel goes by the trees.
        """
        owners, numbers, ranks = self.columns.of_features(mask)

        def by_feature(opinion: Opinion) -> np.ndarray:
            return shares(np.bincount(owners, opinion.importances, len(mask)))

        of_line = linear(numbers, self.targets, self.weights)
        of_trees, residuals = stepped(ranks, self.targets, self.weights, self.seed + len(owners))
        of_pairs = np.bincount(owners, self._missed_pairs(ranks, residuals), len(mask))
        if merits is None:
            merits = by_feature(of_trees) + of_pairs
        emphasis = np.sqrt(merits[owners] + 1e-6) / np.bincount(owners)[owners]
        opinions = of_line, of_trees, smooth(ranks, emphasis, self.targets, self.weights)
        importances = np.sum([by_feature(opinion) for opinion in opinions], axis=0) + of_pairs
        # A line can run far past any target, and one such row would drown the rest.
        predictions = np.clip([one.predictions for one in opinions], self.targets.min(axis=0), self.targets.max(axis=0))
        return Opinion(importances, predictions.mean(axis=0))

    def _missed_pairs(self, ranks: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Shares for the columns that matter only in a product, which the models overlook among many others."""
        if len(ranks) > MOST_PAIRED:
            return np.zeros(len(ranks))
        p_values, strengths = in_a_pair(ranks, residuals, self.weights)
        strengths *= p_values < 2 * _FALSE_ALARMS / len(ranks)
        return strengths / (strengths.sum() + _HALF_SHARE_OF_PAIRS)

    def forest_importances(self, mask: np.ndarray, trees: int, halt: np.ndarray) -> np.ndarray:
        """Deep random trees see columns that matter only together, even among hundreds. They part a number's bands."""
        n_rows = len(self.weights)
        rows = np.arange(n_rows)
        if np.ptp(self.weights):
            rows = np.random.default_rng(self.seed).choice(n_rows, n_rows, p=shares(self.weights))
        class_weights = 1 / np.maximum(np.bincount(self.strata), FEWEST_ROWS_OF_FULL_WEIGHT)
        columns = np.flatnonzero(mask[self.columns.owners])
        for_the_columns = min(0.3 + len(columns) / 100, 1)  # among few columns, each is tried often
        trees = math.ceil(trees * for_the_columns * min(_FOREST_ROWS / n_rows, 1))
        seed = self.seed + len(columns)
        gains = forest.importances(self.columns.numbers, self.strata, class_weights, rows, columns, trees, seed, halt)
        return np.bincount(self.columns.owners, gains, len(mask))
