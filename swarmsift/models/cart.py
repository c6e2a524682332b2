"""A decision tree, grown in full by scikit-learn."""

from typing import Any

import numpy as np

from .estimators import EstimatorModel
from .space import Space
from .work import distance_work

_WORK_PER_ROW_AND_FOLD = 50_000


class Cart(EstimatorModel):
    name = "cart"
    title = "decision tree"
    tasks = ("classification",)
    space = Space({})
    needs_scaling = False

    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        return distance_work(n_rows, n_columns) + _WORK_PER_ROW_AND_FOLD * n_rows * n_folds

    def fitted_estimator(self, matrix: np.ndarray, truth: np.ndarray, parameters: dict, balanced: bool) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(random_state=0, class_weight="balanced" if balanced else None)
        return tree.fit(matrix, truth, check_input=False)

    def predicted_labels(self, estimator: Any, matrix: np.ndarray) -> np.ndarray:
        return estimator.predict(matrix, check_input=False)

    def onnx(self, op: Any, estimator: Any, matrix: str) -> str:
        tree = estimator.tree_
        rounded = op.double(op.single(matrix))  # scikit-learn's trees compare in float32
        leaves = op.leaves(rounded, [(tree.feature, tree.threshold, tree.children_left, tree.children_right)])
        return op("Squeeze", op("Gather", tree.value[:, 0], leaves), 1)
