"""An encoding and a model, fitted together: what the held-out metrics describe, and what users get."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from swarmsift.control import Control
from swarmsift.tables.encoding import Encoding, RawEncoding
from swarmsift.tables.splits import training_rows
from swarmsift.threads import map_on

from .contract import Model, Outputs, Predictor
from .decision import Decision
from .folded import FoldedRows

_ROWS_AT_ONCE = 2048  # fixed, so that rounding is the same on any number of threads


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class _BlasLimit:
    """The limit is the whole process's, so the first thread to enter sets it and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_inside = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                self._limit = _libraries().limit(limits=1, user_api="blas")
            self._n_inside += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                self._limit.restore_original_limits()


_blas_limit = _BlasLimit()


def one_blas_thread() -> Any:
    """A context in which our own threads share the cores, and a product rounds the same on any machine."""
    return _blas_limit


class Recipe(NamedTuple):
    """All that a pipeline needs besides its training rows."""

    model: Model
    parameters: dict[str, Any]
    scaling: str
    balanced: bool
    marks_gaps: bool = True


class Examples(NamedTuple):
    """Training rows as the table holds them."""

    task: Any
    values: np.ndarray  # (table columns, rows)
    categorical: np.ndarray
    truth: np.ndarray
    weights: np.ndarray

    def matrix(self, raw: bool, scaling: str, marks_gaps: bool = True) -> tuple[Encoding, np.ndarray]:
        """The encoding that these rows teach, and what it makes of them."""
        if raw:
            return RawEncoding.of(self.values, self.categorical)
        return Encoding.learn(self.values, self.categorical, scaling, marks_gaps=marks_gaps)

    def encoded(self, recipe: Recipe) -> tuple[Encoding, FoldedRows]:
        raw = recipe.model.takes_raw_cells
        encoding, matrix = self.matrix(raw, recipe.scaling, recipe.marks_gaps)
        each_column_alone = np.arange(len(matrix) + 1)
        data = FoldedRows.of(
            self.task,
            matrix,
            each_column_alone,
            self.truth,
            balanced=recipe.balanced,
            weights=self.weights,
            has_raw_cells=raw,
            category_columns=tuple(encoding.categories) if raw else (),
        )
        return encoding, data


class Predictions(NamedTuple):
    predicted: np.ndarray  # (rows,): positions among the classes, or the target's values
    probabilities: np.ndarray | None = None  # (rows, classes)
    scores: np.ndarray | None = None  # (rows, classes)


def held_out_scores(
    recipe: Recipe, examples: Examples, folds: np.ndarray, ordered: bool, control: Control
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that `folds` holds out, and their scores. Each fold is fitted as the pipeline is."""
    data = examples.encoded(recipe)[1]

    def scores_of(fold: int) -> np.ndarray:
        trains = training_rows(folds, fold, ordered)
        predictor = recipe.model.fit(data.single_split(np.flatnonzero(trains)), recipe.parameters, control)
        return predictor.predict(data.rows.matrix[:, folds == fold].T.astype(float)).values

    numbers = np.unique(folds[folds >= 0]).tolist()
    with one_blas_thread():
        scores = map_on(control.threads, scores_of, numbers)
    return np.concatenate([np.flatnonzero(folds == fold) for fold in numbers]), np.concatenate(scores)


@dataclass(frozen=True)
class Pipeline:
    task: Any
    encoding: Encoding
    predictor: Predictor
    decision: Decision | None  # for classes

    @classmethod
    def fit(cls, recipe: Recipe, examples: Examples, decision: Decision | None, control: Control) -> Self:
        encoding, data = examples.encoded(recipe)
        with one_blas_thread():
            return cls(examples.task, encoding, recipe.model.fit(data, recipe.parameters, control), decision)

    def predict(self, values: np.ndarray, control: Control) -> Predictions:
        """`values` is (table columns, rows)."""

        def predict_from(start: int) -> Predictions:
            control.check()
            matrix = self.encoding.apply(values[:, start : start + _ROWS_AT_ONCE])
            return self._decided(self.predictor.predict(matrix.T))

        with one_blas_thread():
            parts = map_on(control.threads, predict_from, list(range(0, values.shape[1], _ROWS_AT_ONCE)))
        return Predictions(*(np.concatenate(field) for field in zip(*parts) if field[0] is not None))

    def _decided(self, outputs: Outputs[np.ndarray]) -> Predictions:
        if self.decision is None:
            return Predictions(outputs.values[:, 0])
        probabilities = self.decision.calibration.probabilities(outputs.values)
        return Predictions(self.decision.labels(outputs), probabilities, self.decision.scores(outputs))
