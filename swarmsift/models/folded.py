"""Encoded rows with their target, dealt to folds: what a model trains on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from swarmsift.tables.separation import per_feature
from swarmsift.tables.splits import TRAIN_ONLY
from swarmsift.tables.tasks import Classification

from .batch import Rows


def fewest_training_rows(folds: np.ndarray, ordered: bool) -> int:
    """Of any one fold."""
    sizes = np.bincount(folds - TRAIN_ONLY, minlength=2)
    return int(sizes[0] if ordered else len(folds) - sizes[1:].max())


@dataclass(frozen=True)
class FoldedRows:
    task: Classification
    balanced: bool  # training weighs every class the same
    rows: Rows
    truth: np.ndarray

    @classmethod
    def of(
        cls,
        task: Classification,
        matrix: np.ndarray,
        offsets: np.ndarray,
        truth: np.ndarray,
        *,
        balanced: bool,
        folds: np.ndarray | None = None,
        ordered: bool = False,
    ) -> Self:
        """Without `folds`, one fold trains on every row and holds none out."""
        if folds is None:
            folds, ordered = np.full(len(truth), TRAIN_ONLY), True
        variances = matrix.var(axis=1).astype(float)
        n_folds = max(int(folds.max()) + 1, 1)
        rows = Rows(matrix, offsets, variances, truth, len(task.classes), folds, n_folds, ordered)
        return cls(task, balanced, rows, truth)

    @property
    def n_rows(self) -> int:
        return len(self.truth)

    @property
    def n_features(self) -> int:
        return len(self.rows.offsets) - 1

    @cached_property
    def held_out(self) -> np.ndarray:
        """The rows that some fold holds out."""
        return np.flatnonzero(self.rows.folds >= 0)

    @cached_property
    def fewest_training_rows(self) -> int:
        return fewest_training_rows(self.rows.folds, self.rows.ordered)

    @cached_property
    def feature_variances(self) -> np.ndarray:
        return per_feature(self.rows.offsets, self.rows.variances)

    def columns_of(self, mask: np.ndarray) -> np.ndarray:
        """A mask over the features as one over the matrix columns."""
        return np.repeat(mask, np.diff(self.rows.offsets))

    def trains(self, fold: int) -> np.ndarray:
        """Which rows a fold trains on."""
        return self.rows.folds < fold if self.rows.ordered else self.rows.folds != fold

    def univariate_scores(self, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.task.univariate_scores(self.rows.matrix[:, among], self.rows.offsets, self.truth[among])

    def refolded(self, folds: np.ndarray, among: np.ndarray | slice = slice(None)) -> Self:
        """The rows `among`, in other folds."""
        truth = self.truth[among]
        matrix = np.ascontiguousarray(self.rows.matrix[:, among])
        rows = self.rows._replace(matrix=matrix, labels=truth, folds=folds, n_folds=int(folds.max()) + 1, ordered=False)
        return replace(self, rows=rows, truth=truth)

    def single_split(self, train: np.ndarray, test: np.ndarray | None = None) -> Self:
        """One fold, from row numbers that may overlap. The model never sees the labels of `test`."""
        test = train[:0] if test is None else test
        both = np.concatenate([train, test])
        rows = self.rows._replace(
            matrix=np.ascontiguousarray(self.rows.matrix[:, both]),
            labels=np.append(self.truth[train], np.full(len(test), self.rows.n_classes)),
            folds=np.repeat([TRAIN_ONLY, 0], [len(train), len(test)]),
            n_folds=1,
            ordered=True,
        )
        return replace(self, rows=rows, truth=self.truth[both])
