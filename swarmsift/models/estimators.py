"""The base of a model that scikit-learn fits. It needs only to make its estimator and to write it as ONNX."""

import threading
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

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


class Training(NamedTuple):
    """The rows of one fit."""

    matrix: np.ndarray  # float32 (rows, columns)
    truth: np.ndarray  # labels, or the target in its own units
    weights: np.ndarray | None  # `sample_weight`, class weights included; None if all are 1
    is_regression: bool


class EstimatorModel(Model):
    """A classifier's scores are the shares that its `predict_proba` gives."""

    # For `predict` and `predict_proba` in cross-validation, where the matrix is float32 and has been checked.
    predict_options: ClassVar[dict[str, Any]] = {}

    @abstractmethod
    def fitted_estimator(self, training: Training, parameters: dict[str, Any]) -> Any: ...

    @abstractmethod
    def onnx(self, op: Any, estimator: Any, matrix: str) -> str:
        """Add a classifier's `predict_proba`, or a regressor's `predict` as one column, to an ONNX graph."""

    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        from sklearn import config_context

        def cross_validate(batch: Batch, candidate: int, parameters: dict[str, Any]) -> None:
            matrix = data.rows.matrix[data.columns_of(batch.masks[candidate])].T
            for fold in range(data.rows.n_folds):
                if batch.halt[0]:
                    return
                trains = data.trains(fold)
                held = data.rows.folds == fold
                training = Training(matrix[trains], data.truth[trains], self._weights(data, trains), data.is_regression)
                estimator = self.fitted_estimator(training, parameters)
                if batch.outputs.shape[2]:
                    batch.outputs[candidate, held] = self._outputs(data, estimator, matrix[held])
                else:
                    batch.predictions[candidate, held] = estimator.predict(matrix[held], **self.predict_options)
            batch.status[candidate] = SOUND

        def work(batch: Batch, columns: dict[str, np.ndarray]) -> None:
            with config_context(skip_parameter_validation=True):
                for candidate in untaken_candidates(batch):
                    point = np.array([values[candidate] for values in columns.values()])
                    cross_validate(batch, candidate, self.space.named(point))

        return work

    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        training = Training(data.rows.matrix.T, data.truth, self._weights(data, slice(None)), data.is_regression)
        if data.is_regression:
            return _Regressor(self, self.fitted_estimator(training, parameters))
        classes = np.array(data.task.classes, object)
        estimator = self.fitted_estimator(training._replace(truth=classes[data.truth]), parameters)
        return _Classifier(self, estimator, (estimator.classes_[:, None] == classes).astype(float))

    def _weights(self, data: FoldedRows, trains: np.ndarray | slice) -> np.ndarray | None:
        weights = data.training_weights(trains) if self.has_class_weights else data.rows.weights[trains]
        return None if (weights == 1).all() else weights

    def _outputs(self, data: FoldedRows, estimator: Any, matrix: np.ndarray) -> np.ndarray:
        """As `Batch.outputs` holds them."""
        if data.is_regression:
            predicted = estimator.predict(matrix, **self.predict_options)
            return (predicted[:, None] - data.target_mean) / data.target_spread
        shares = np.zeros((len(matrix), data.rows.n_classes))
        shares[:, estimator.classes_] = estimator.predict_proba(matrix, **self.predict_options)
        return _scores(shares)


def _scores(shares: np.ndarray) -> np.ndarray:
    """Of two classes, only the second has a score."""
    return shares[:, 1:] if shares.shape[1] == 2 else shares


@dataclass(frozen=True)
class _Regressor(Predictor):
    model: EstimatorModel
    fitted: Any

    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        return Outputs(self.fitted.predict(matrix)[:, None])

    def estimator(self) -> Any:
        return self.fitted

    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        return Outputs(self.model.onnx(op, self.fitted, matrix))


@dataclass(frozen=True)
class _Classifier(Predictor):
    model: EstimatorModel
    fitted: Any
    to_all_classes: np.ndarray  # (classes trained on, classes of the task), 1 where they are the same

    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        shares = self.fitted.predict_proba(matrix) @ self.to_all_classes
        return Outputs(_scores(shares), shares)

    def estimator(self) -> Any:
        from sklearn.ensemble import VotingClassifier
        from sklearn.frozen import FrozenEstimator

        if not hasattr(self.fitted, "decision_function"):
            return self.fitted
        # An export would take the decision values for the scores. A committee of one shows only the shares.
        committee = VotingClassifier([("only", FrozenEstimator(self.fitted))], voting="soft")
        return committee.fit(np.zeros((len(self.fitted.classes_), 1)), self.fitted.classes_)

    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        shares = op("MatMul", self.model.onnx(op, self.fitted, matrix), self.to_all_classes)
        return Outputs(op("Gather", shares, 1, axis=1) if self.to_all_classes.shape[1] == 2 else shares, shares)
