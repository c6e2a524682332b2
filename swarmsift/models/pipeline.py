"""An encoding and a model, fitted together: what the held-out metrics describe, and what users get."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from swarmsift.control import Control
from swarmsift.tables.encoding import Encoding
from swarmsift.tables.tasks import Classification
from swarmsift.threads import map_on

from .contract import Model, Predictions, Predictor
from .folded import FoldedRows

_ROWS_AT_ONCE = 2048  # fixed, so that rounding is the same on any number of threads


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class Recipe(NamedTuple):
    """All that a pipeline needs besides its training rows."""

    model: Model
    parameters: dict[str, Any]
    scaling: str
    balanced: bool
    marks_gaps: bool = True


@dataclass(frozen=True)
class Pipeline:
    task: Classification
    encoding: Encoding
    predictor: Predictor

    @classmethod
    def fit(
        cls,
        recipe: Recipe,
        task: Classification,
        values: np.ndarray,
        categorical: np.ndarray,
        truth: np.ndarray,
        control: Control,
    ) -> Self:
        """`values` is (features, rows)."""
        encoding, matrix = Encoding.learn(values, categorical, recipe.scaling, marks_gaps=recipe.marks_gaps)
        each_column_alone = np.arange(len(matrix) + 1)
        data = FoldedRows.of(task, matrix, each_column_alone, truth, balanced=recipe.balanced)
        return cls(task, encoding, recipe.model.fit(data, recipe.parameters, control))

    def predict(self, values: np.ndarray, control: Control) -> Predictions:
        def predict_from(start: int) -> Predictions:
            control.check()
            matrix = self.encoding.apply(values[:, start : start + _ROWS_AT_ONCE])
            return self.predictor.predict(matrix.T)

        with _libraries().limit(limits=1, user_api="blas"):
            parts = map_on(control.threads, predict_from, list(range(0, values.shape[1], _ROWS_AT_ONCE)))
        return Predictions(*map(np.concatenate, zip(*parts)))
