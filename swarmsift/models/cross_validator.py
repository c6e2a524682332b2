"""Scores batches of candidates on one set of folds, with any model and metric, on the job's threads."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from swarmsift.control import Control
from swarmsift.metrics.calibration import self_calibrated
from swarmsift.metrics.contract import Metric
from swarmsift.threads import map_on, run_on, scratch_of

from .batch import PENDING, Batch
from .contract import Model, Worker
from .folded import FoldedRows

# In the units of `Model.work`.
_WORK_FOR_A_THREAD = 3e6  # less is done before another thread would wake
_WORK_PER_CHECKPOINT = 2e10  # about two seconds
# A cell is one number that a model gives for one row.
_MOST_CELLS_IN_A_BATCH = 2**24  # 64 MB, unless a single candidate has more
_CELLS_IN_A_SUMMARY = 2**15  # few enough to stay in the cache, and enough to wake a thread for


class Scores(NamedTuple):
    values: np.ndarray
    status: np.ndarray


@dataclass
class FitCounter:
    """The models trained for one search, on whatever folds."""

    count: int = 0


@dataclass(frozen=True)
class CrossValidator:
    name: str  # tells its checkpoint entries from those of the job's other validators
    data: FoldedRows
    model: Model
    metric: Metric
    control: Control
    fits: FitCounter = field(default_factory=FitCounter)
    _workers: dict[int, Worker] = field(default_factory=dict, init=False)

    @property
    def n_folds(self) -> int:
        return self.data.rows.n_folds

    @cached_property
    def work(self) -> float:
        """Of one candidate."""
        return self.model.work(self.data.n_rows, len(self.data.rows.matrix), self.n_folds)

    def on(self, name: str, data: FoldedRows) -> Self:
        """The same validator for other rows or folds."""
        return replace(self, name=f"{self.name}/{name}", data=data)

    def predict(self, masks: np.ndarray, parameters: np.ndarray) -> Batch:
        """Out-of-fold outputs. Candidates that the clock cut off stay PENDING."""
        batch = Batch.pending(masks, self.data.n_rows, self.control.halt, self._n_outputs)
        columns = self.model.space.columns(parameters)
        n_threads = min(self.control.threads, len(masks), 1 + int(len(masks) * self.work / _WORK_FOR_A_THREAD))
        for thread in range(len(self._workers), n_threads):
            self._workers[thread] = self.model.worker(self.data, scratch_of(thread), self.control)
        run_on(n_threads, lambda thread: self._workers[thread](batch, columns))
        self.control.raise_if_cancelled()
        return batch

    def summarise(self, masks: np.ndarray, parameters: np.ndarray, summary: Callable[[Batch], np.ndarray]) -> Scores:
        """One row of `summary` for each candidate, computed in pieces that the checkpoint remembers.

        `summary` is called on several threads at once, each time with a few candidates.
        """

        def compute(piece: slice) -> np.ndarray:
            batch = self.predict(masks[piece], parameters[piece])
            size = max(_CELLS_IN_A_SUMMARY // (self.data.n_rows * max(self._n_outputs, 1)), 1)
            parts = [batch.part(slice(start, start + size)) for start in range(0, len(batch.masks), size)]
            return np.column_stack([batch.status, np.concatenate(map_on(self.control.threads, summary, parts))])

        step = int(np.clip(_WORK_PER_CHECKPOINT / self.work, 8, 512))
        cells = self.data.n_rows * (self._n_outputs + 1)  # with a label
        step = min(step, max(_MOST_CELLS_IN_A_BATCH // cells, 1))
        pieces = []
        for start in range(0, len(masks), step):
            piece = slice(start, start + step)
            key = self.name, summary.__name__, np.packbits(masks[piece]), parameters[piece]
            pieces.append(self.control.recall(compute, piece, key=key))
        table = np.concatenate(pieces)
        status = table[:, 0]
        self.fits.count += int(np.count_nonzero(status != PENDING)) * self.n_folds
        return Scores(table[:, 1:], status)

    def score(self, masks: np.ndarray, parameters: np.ndarray) -> Scores:
        """The metric of each candidate's pooled out-of-fold outputs, as a score: higher is better, and 1 perfect."""
        values, status = self.summarise(masks, parameters, self._scores_of)
        return Scores(values[:, 0], status)

    def in_metric_units(self, score: float) -> float:
        return score if self.metric.greater_is_better else (1 - score) * self._metric_unit

    def held_out_outputs(self, batch: Batch) -> np.ndarray:
        """What the metric needs, for the rows in `data.held_out`."""
        data, held = self.data, self._held_out
        if self.metric.needs == "labels":
            return batch.predictions[:, held]
        outputs = batch.outputs[:, held]
        if self.metric.needs == "values":
            return data.target_mean + data.target_spread * outputs[:, :, 0].astype(float)
        if self.metric.needs == "scores" and data.task.n_outputs == 1:  # calibrating would not change their order
            return np.stack([-outputs[:, :, 0], outputs[:, :, 0]], axis=1).transpose(0, 2, 1)
        probabilities = self_calibrated(outputs, data.truth[held], data.rows.weights[held], data.rows.n_classes)
        return probabilities.astype(np.float32) if self.metric.needs == "scores" else probabilities  # quicker to sort

    @property
    def _n_outputs(self) -> int:
        return 0 if self.metric.needs == "labels" else self.data.task.n_outputs

    @cached_property
    def _held_out(self) -> np.ndarray | slice:
        """As a slice where that spares a copy."""
        return slice(None) if len(self.data.held_out) == self.data.n_rows else self.data.held_out

    @cached_property
    def _metric_unit(self) -> float:
        return self.metric.unit(self.data.task, self.data.truth[self._held_out], self.data.rows.weights[self._held_out])

    def _scores_of(self, batch: Batch) -> np.ndarray:
        truth, weights = self.data.truth[self._held_out], self.data.rows.weights[self._held_out]
        values = self.metric.value(self.data.task, truth, self.held_out_outputs(batch), weights[None])
        return values if self.metric.greater_is_better else 1 - values / self._metric_unit
