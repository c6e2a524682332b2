"""Scores batches of candidates on one set of rows and folds, with any classifier, on the job's threads."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from swarmsift.control import Control
from swarmsift.metrics.counts import count
from swarmsift.models.svm.sensitivity import margin_losses
from swarmsift.tables.splits import TRAIN_ONLY
from swarmsift.threads import run_on, scratch_of

from . import cart
from .batch import PENDING, Batch, Rows
from .kernels import neighbours as knn
from .svm import cross_validation as svm
from .svm import memory as svm_memory

_CACHE_CELLS = 100_000_000  # kernel values, for all threads together
_CELL_BYTES = 4
_WORK_FOR_A_THREAD = 3e6  # in the units of `candidate_work`; less is done before a thread would wake
_WORK_PER_CHECKPOINT = 2e10


def candidate_work(classifier: str, rows: int, columns: int, folds: int) -> float:
    """Roughly the multiplications that one candidate takes."""
    overhead = {"knn": 0, "cart": 50_000}.get(classifier, 1000) * folds
    return rows * (rows * (columns / 2 + 20) / 2 + overhead)


class Scores(NamedTuple):
    values: np.ndarray
    status: np.ndarray


@dataclass
class Scorer:
    name: str  # tells its checkpoint entries from those of the job's other scorers
    rows: Rows
    truth: np.ndarray
    classifier: str
    balanced: bool
    metric: str
    positive: int | None
    control: Control
    _workers: dict[int, Callable[..., None]] = field(default_factory=dict, init=False)

    @cached_property
    def largest_k(self) -> int:
        sizes = np.bincount(self.rows.folds + 1)
        return int(sizes[0] if self.rows.ordered else sizes.sum() - sizes[1:].max())

    @cached_property
    def feature_variances(self) -> np.ndarray:
        return np.add.reduceat(self.rows.variances, self.rows.offsets[:-1])

    @cached_property
    def work(self) -> float:
        return candidate_work(self.classifier, len(self.truth), len(self.rows.matrix), self.rows.n_folds)

    @cached_property
    def _classes(self) -> svm_memory.Classes:
        return svm_memory.class_layout(self.rows, self.balanced)

    def _svm_workspace(self, helper: int) -> svm_memory.Workspace:
        return svm_memory.workspace(
            self.rows,
            scratch_of(helper),
            int(min(_CACHE_CELLS, self.control.memory / 4 / _CELL_BYTES)) // self.control.threads,
        )

    def _worker(self, helper: int, parameters: np.ndarray) -> Callable[[Batch], None]:
        rows = self.rows
        if self.classifier == "cart":
            return lambda batch: cart.predict_batch(rows, self.balanced, batch)
        if self.classifier == "knn":
            neighbours = knn.workspace(rows, self._by_fold, scratch_of(helper), int(parameters[:, 0].max()))
            return lambda batch: knn.predict_batch(rows, batch, neighbours, parameters[:, 0].astype(float))
        if helper not in self._workers:
            classes, work = self._classes, self._svm_workspace(helper)
            self._workers[helper] = lambda batch, Cs, gammas: svm.predict_batch(rows, classes, batch, work, Cs, gammas)
        return lambda batch: self._workers[helper](batch, *np.array(parameters.T, float, order="C"))

    @cached_property
    def _by_fold(self) -> knn.FoldOrder:
        return knn.fold_order(self.rows)

    def _batch(self, masks: np.ndarray, parameters: np.ndarray) -> Batch:
        shape = len(masks), len(self.truth)
        return Batch(
            np.array(masks, bool, order="C"),
            np.full(shape, -1, np.int32),
            np.full(shape, np.inf, np.float32),
            np.full(len(masks), PENDING, np.int8),
            np.zeros(1, np.int64),
            self.control.halt,
        )

    def predict(self, masks: np.ndarray, parameters: np.ndarray) -> Batch:
        """Candidates that the clock cut off stay PENDING."""
        batch = self._batch(masks, parameters)
        threads = min(self.control.threads, len(masks), 1 + int(len(masks) * self.work / _WORK_FOR_A_THREAD))
        workers = [self._worker(helper, parameters) for helper in range(threads)]
        run_on(threads, lambda helper: workers[helper](batch))
        self.control.raise_if_cancelled()
        return batch

    def measure(self, batch: Batch) -> np.ndarray:
        return count(batch.predictions, self.truth, self.rows.n_classes).metric(self.metric, self.positive)

    def summarise(self, masks: np.ndarray, parameters: np.ndarray, summary: Callable[[Batch], np.ndarray]) -> Scores:
        """One row of `summary` for each candidate, computed in pieces that the checkpoint remembers."""

        def compute(piece: slice) -> np.ndarray:
            batch = self.predict(masks[piece], parameters[piece])
            return np.column_stack([batch.status, summary(batch)])

        step = int(min(max(_WORK_PER_CHECKPOINT / self.work, 8), 512))
        pieces = [
            self.control.recall(
                compute,
                slice(start, start + step),
                key=(
                    self.name,
                    summary.__name__,
                    np.packbits(masks[start : start + step]),
                    parameters[start : start + step],
                ),
            )
            for start in range(0, len(masks), step)
        ]
        table = np.concatenate(pieces)
        return Scores(table[:, 1:], table[:, 0])

    def score(self, masks: np.ndarray, parameters: np.ndarray) -> Scores:
        values, status = self.summarise(masks, parameters, self.measure)
        return Scores(values[:, 0], status)

    def trained_on(self, name: str, train: np.ndarray, test: np.ndarray) -> "Scorer":
        """A scorer with one split. `train` and `test` are row numbers, and may overlap."""
        both = np.concatenate([train, test])
        rows = self.rows._replace(
            matrix=np.ascontiguousarray(self.rows.matrix[:, both]),
            **one_split(self.truth[train], len(test), self.rows.n_classes),
        )
        return replace(self, name=f"{self.name}/{name}", rows=rows, truth=self.truth[both])

    def refolded(self, name: str, folds: np.ndarray, among: np.ndarray | slice = slice(None)) -> "Scorer":
        """A scorer with other folds, over the rows `among`."""
        matrix, labels = np.ascontiguousarray(self.rows.matrix[:, among]), self.truth[among]
        rows = self.rows._replace(
            matrix=matrix, labels=labels, folds=folds, n_folds=int(folds.max()) + 1, ordered=False
        )
        return replace(self, name=f"{self.name}/{name}", rows=rows, truth=labels)

    def coefficients(self, mask: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """An SVM's signed multipliers in its first fold, as (rows, opposing class)."""
        work = self._svm_workspace(0)
        svm.predict_batch(
            self.rows,
            self._classes,
            self._batch(mask[None], parameters[None]),
            work,
            *np.array(parameters[:, None], float),
        )
        self.control.check()
        return work.coefficients[0, : len(self.truth)]

    def sensitivities(self, mask: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """What each feature gives to that SVM's margin."""
        losses = margin_losses(self.rows, mask, self.coefficients(mask, parameters), parameters[1], self.control.halt)
        self.control.check()
        return losses


def one_split(train_labels: np.ndarray, n_test: int, n_classes: int) -> dict:
    """The fields of `Rows` for training rows followed by rows whose labels the classifier never sees."""
    return {
        "labels": np.append(train_labels, np.full(n_test, n_classes)),
        "folds": np.repeat([TRAIN_ONLY, 0], [len(train_labels), n_test]),
        "n_folds": 1,
        "ordered": True,
    }
