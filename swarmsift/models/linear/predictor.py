"""A fitted linear model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmsift.models.contract import Outputs, Predictor


@dataclass(frozen=True)
class LinearPredictor(Predictor):
    coefficients: np.ndarray  # (outputs, columns)
    intercepts: np.ndarray  # (outputs,)
    settings: dict[str, Any]  # as scikit-learn names them
    classes: tuple[str, ...] = ()  # none in regression

    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        return Outputs(matrix @ self.coefficients.T + self.intercepts)

    def estimator(self) -> Any:
        from sklearn.linear_model import LogisticRegression, Ridge

        if self.classes:
            estimator = LogisticRegression(**self.settings)
            estimator.classes_ = np.array(self.classes, object)
            estimator.coef_ = self.coefficients
            estimator.intercept_ = self.intercepts
        else:
            estimator = Ridge(**self.settings)
            estimator.coef_ = self.coefficients[0]
            estimator.intercept_ = self.intercepts[0]
        estimator.n_features_in_ = self.coefficients.shape[1]
        return estimator

    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        """ONNX's own linear operators compute in float32."""
        return Outputs(op("Add", op("MatMul", matrix, self.coefficients.T), self.intercepts))
