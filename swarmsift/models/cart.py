"""A decision tree, grown in full by scikit-learn."""

from typing import Any, ClassVar

from .estimators import EstimatorModel, Training
from .space import Space
from .work import distance_work

_WORK_PER_ROW_AND_FOLD = 50_000


class Cart(EstimatorModel):
    name = "cart"
    title = "decision tree"
    tasks = ("classification", "regression")
    space = Space({})
    needs_scaling = False
    predict_options: ClassVar = {"check_input": False}

    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        return distance_work(n_rows, n_columns) + _WORK_PER_ROW_AND_FOLD * n_rows * n_folds

    def fitted_estimator(self, training: Training, parameters: dict[str, Any]) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        kind = DecisionTreeRegressor if training.is_regression else DecisionTreeClassifier
        return kind(random_state=0).fit(training.matrix, training.truth, training.weights, check_input=False)

    def onnx(self, op: Any, estimator: Any, matrix: str) -> str:
        tree = estimator.tree_
        rounded = op.double(op.single(matrix))  # scikit-learn's trees compare in float32
        leaves = op.leaves(rounded, [(tree.feature, tree.threshold, tree.children_left, tree.children_right)])
        return op("Squeeze", op("Gather", tree.value[:, 0], leaves), 1)
