"""Encoded rows with their target, dealt to folds: what a model trains on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from swarmsift.tables.encoding import Encoding
from swarmsift.tables.separation import per_feature
from swarmsift.tables.splits import TRAIN_ONLY, training_rows
from swarmsift.tables.tasks import Classification, Task

from .batch import Rows

Derived = TypeVar("Derived")


def fewest_training_rows(folds: np.ndarray, ordered: bool) -> int:
    """Of any one fold."""
    sizes = np.bincount(folds - TRAIN_ONLY, minlength=2)
    return int(sizes[0] if ordered else len(folds) - sizes[1:].max())


@dataclass(frozen=True)
class FoldedRows:
    task: Any
    balanced: bool  # training weighs every class the same
    rows: Rows
    truth: np.ndarray
    # In regression, truth = target_mean + target_spread * rows.targets.
    target_mean: float = 0.0
    target_spread: float = 1.0
    has_raw_cells: bool = False  # the matrix is a `RawEncoding`'s, and its variances are left at 0
    category_columns: tuple[int, ...] = ()  # those of a raw matrix that hold codes

    @classmethod
    def of(
        cls,
        task: Task,
        matrix: np.ndarray,
        offsets: np.ndarray,
        truth: np.ndarray,
        *,
        balanced: bool = False,
        weights: np.ndarray | None = None,
        folds: np.ndarray | None = None,
        ordered: bool = False,
        has_raw_cells: bool = False,
        category_columns: tuple[int, ...] = (),
    ) -> Self:
        """Without `folds`, one fold trains on every row and holds none out."""
        if folds is None:
            folds, ordered = np.full(len(truth), TRAIN_ONLY), True
        mean, spread = 0.0, 1.0
        if isinstance(task, Classification):
            labels, n_classes, targets = truth, len(task.classes), np.empty(0)
        else:
            mean, spread = float(truth.mean()), float(truth.std() or 1)
            labels, n_classes, targets = np.zeros(len(truth), np.int64), 1, (truth - mean) / spread
        rows = Rows(
            matrix=matrix,
            offsets=offsets,
            variances=np.zeros(len(matrix)) if has_raw_cells else matrix.var(axis=1).astype(float),
            labels=labels,
            n_classes=n_classes,
            folds=folds,
            n_folds=max(int(folds.max()) + 1, 1),
            ordered=ordered,
            targets=targets,
            weights=np.ones(len(truth)) if weights is None else weights,
        )
        return cls(task, balanced, rows, truth, mean, spread, has_raw_cells, category_columns)

    @property
    def is_regression(self) -> bool:
        return not isinstance(self.task, Classification)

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

    @property
    def plain_rows(self) -> Rows:
        """With 0/1 columns and scaled numbers, for code that cannot take raw cells."""
        return self._encoded_rows if self.has_raw_cells else self.rows

    @cached_property
    def _encoded_rows(self) -> Rows:
        categorical = np.isin(np.arange(len(self.rows.matrix)), self.category_columns)
        encoding, matrix = Encoding.learn(self.rows.matrix, categorical, "standard")
        features = np.repeat(np.arange(self.n_features), np.diff(self.rows.offsets))
        matrix, offsets = encoding.by_feature(matrix, features)
        return self.rows._replace(matrix=matrix, offsets=offsets, variances=matrix.var(axis=1).astype(float))

    @cached_property
    def _derived(self) -> dict[Callable, Any]:
        return {}

    def derived(self, make: Callable[[Self], Derived]) -> Derived:
        """`make(self)`, computed once, for the workers of all threads to share."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    def columns_of(self, mask: np.ndarray) -> np.ndarray:
        """A mask over the features as one over the matrix columns."""
        return np.repeat(mask, np.diff(self.rows.offsets))

    def trains(self, fold: int) -> np.ndarray:
        """Which rows a fold trains on."""
        return training_rows(self.rows.folds, fold, self.rows.ordered)

    def training_weights(self, trains: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Of those rows, with the classes balanced among them if that is asked for."""
        weights, labels = self.rows.weights[trains], self.rows.labels[trains]
        if not self.balanced:
            return weights
        totals = np.bincount(labels, weights)
        return weights * (weights.sum() / (np.count_nonzero(totals) * totals[labels]))

    def univariate_scores(self, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        rows = self.plain_rows
        return self.task.univariate_scores(rows.matrix[:, among], rows.offsets, self.truth[among])

    def _among(self, among: np.ndarray | slice, **layout: Any) -> Self:
        rows = self.rows._replace(
            matrix=np.ascontiguousarray(self.rows.matrix[:, among]),
            labels=self.rows.labels[among],
            targets=self.rows.targets[among] if self.is_regression else self.rows.targets,
            weights=self.rows.weights[among],
        )
        return replace(self, rows=rows._replace(**layout), truth=self.truth[among])

    def refolded(self, folds: np.ndarray, among: np.ndarray | slice = slice(None)) -> Self:
        """The rows `among`, in other folds."""
        return self._among(among, folds=folds, n_folds=int(folds.max()) + 1, ordered=False)

    def single_split(self, train: np.ndarray, test: np.ndarray | None = None) -> Self:
        """One fold, from row numbers that may overlap. The model never sees the labels of `test`."""
        test = train[:0] if test is None else test
        labels = np.append(self.rows.labels[train], np.full(len(test), self.rows.n_classes))
        folds = np.repeat([TRAIN_ONLY, 0], [len(train), len(test)])
        return self._among(np.concatenate([train, test]), labels=labels, folds=folds, n_folds=1, ordered=True)
