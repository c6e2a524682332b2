"""The base of a model that scikit-learn fits. It needs only to make its estimator and to write it as ONNX."""

import threading
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmsift.control import Control
from swarmsift.threads import Scratch

from .batch import SOUND, Batch
from .contract import Model, Outputs, Predictor, Worker
from .folded import FoldedRows

_ticket_lock = threading.Lock()


def untaken_candidates(batch: Batch) -> Iterator[int]:
    """Each candidate goes to one of the threads that share the batch."""
    while True:
        with _ticket_lock:
            candidate = int(batch.ticket[0])
            batch.ticket[0] += 1
        if candidate >= len(batch.masks):
            return
        yield candidate


class EstimatorModel(Model):
    @abstractmethod
    def fitted_estimator(self, matrix: np.ndarray, truth: np.ndarray, parameters: dict, balanced: bool) -> Any:
        """`matrix` is float32 (rows, columns)."""

    @abstractmethod
    def onnx(self, op: Any, estimator: Any, matrix: str) -> str:
        """Add the estimator's `predict_proba` to an ONNX graph through `op`, and return its name."""

    def predicted_labels(self, estimator: Any, matrix: np.ndarray) -> np.ndarray:
        return estimator.predict(matrix)

    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        from sklearn import config_context

        def cross_validate(batch: Batch, candidate: int, parameters: dict[str, Any]) -> None:
            matrix = data.rows.matrix[data.columns_of(batch.masks[candidate])].T
            for fold in range(data.rows.n_folds):
                if batch.halt[0]:
                    return
                trains = data.trains(fold)
                held = data.rows.folds == fold
                estimator = self.fitted_estimator(matrix[trains], data.truth[trains], parameters, data.balanced)
                predicted = self.predicted_labels(estimator, matrix[held])
                batch.predictions[candidate, held] = predicted
                batch.margins[candidate, held] = np.where(predicted == data.truth[held], 1, -1)
            batch.status[candidate] = SOUND

        def work(batch: Batch, columns: dict[str, np.ndarray]) -> None:
            with config_context(skip_parameter_validation=True):
                for candidate in untaken_candidates(batch):
                    point = np.array([values[candidate] for values in columns.values()])
                    cross_validate(batch, candidate, self.space.named(point))

        return work

    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        classes = np.array(data.task.classes, object)
        estimator = self.fitted_estimator(data.rows.matrix.T, classes[data.truth], parameters, data.balanced)
        return _EstimatorPredictor(self, estimator, (estimator.classes_[:, None] == classes).astype(float))


@dataclass(frozen=True)
class _EstimatorPredictor(Predictor):
    model: EstimatorModel
    fitted: Any
    to_all_classes: np.ndarray  # (classes trained on, classes of the task), 1 where they are the same

    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        shares = self.fitted.predict_proba(matrix) @ self.to_all_classes
        return Outputs(shares[:, 1:] if shares.shape[1] == 2 else shares, shares)

    def estimator(self) -> Any:
        return self.fitted

    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        shares = op("MatMul", self.model.onnx(op, self.fitted, matrix), self.to_all_classes)
        return Outputs(op("Gather", shares, 1, axis=1) if self.to_all_classes.shape[1] == 2 else shares, shares)
