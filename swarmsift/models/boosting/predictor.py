"""A trained booster, for predictions and for both exports."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from swarmsift.models.contract import Outputs, Predictor
from swarmsift.models.folded import FoldedRows

from .onnx_trees import summed_trees
from .training import raw_scores


@dataclass(frozen=True)
class BoostedTrees(Predictor):
    trees: str  # in LightGBM's text format
    settings: dict[str, Any]
    classes: tuple[str, ...]  # none in regression
    target_mean: float
    target_spread: float

    @classmethod
    def of(cls, booster: Any, data: FoldedRows, settings: dict[str, Any]) -> Self:
        classes = () if data.is_regression else data.task.classes
        return cls(booster.model_to_string(), settings, classes, data.target_mean, data.target_spread)

    @cached_property
    def booster(self) -> Any:
        from lightgbm import Booster

        return Booster(model_str=self.trees)

    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        return Outputs(raw_scores(self.booster, matrix) * self.target_spread + self.target_mean)

    def estimator(self) -> Any:
        return self._classifier() if self.classes else self._regressor()

    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        scores = summed_trees(op, matrix, self.booster.dump_model())
        return Outputs(op("Add", op("Mul", scores, self.target_spread), self.target_mean))

    def _blank_rows(self, count: int) -> np.ndarray:
        """LightGBM's estimators cannot be made from a booster, so one is fitted on these and then given ours."""
        return np.zeros((count, self.booster.num_feature()))

    def _classifier(self) -> Any:
        from lightgbm import LGBMClassifier

        n_classes = len(self.classes)
        classifier = LGBMClassifier(**self.settings).fit(self._blank_rows(n_classes), np.arange(n_classes))
        classifier._Booster = self.booster
        classifier._classes = classifier._le.classes_ = np.array(self.classes, object)  # fitting would sort them
        return classifier

    def _regressor(self) -> Any:
        from lightgbm import LGBMRegressor
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.preprocessing import StandardScaler

        regressor = TransformedTargetRegressor(LGBMRegressor(**self.settings), transformer=StandardScaler())
        regressor.fit(self._blank_rows(2), np.arange(2.0))
        regressor.regressor_._Booster = self.booster
        regressor.transformer_.mean_ = np.array([self.target_mean])
        regressor.transformer_.scale_ = np.array([self.target_spread])
        return regressor
