"""k nearest neighbours. Of rows that are equally near, the earliest wins."""

from operator import methodcaller
from typing import Any

import numpy as np

from swarmsift.control import Control
from swarmsift.threads import Scratch

from .batch import Batch
from .contract import Worker
from .estimators import EstimatorModel, Training
from .folded import FoldedRows
from .kernels import neighbours
from .space import Parameter, Space
from .work import distance_work

# Of a row's squared norm: above the rounding of a float64 distance, and far below that of the float32 rows.
_TIE_BREAK = 2.0**-46


class NearestNeighbours(EstimatorModel):
    name = "knn"
    title = "k nearest neighbours"
    tasks = ("classification", "regression")
    space = Space(
        {"k": Parameter(1, 15, grid=(5, 3, 9, 15, 1, 7, 11, 25), limits=(1, 10_000), integer=True, counts_rows=True)}
    )
    has_class_weights = False
    has_kernels = True

    def trial_points(self) -> np.ndarray:
        return self.space.product(k=[5, 11, 1, 3])

    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        return distance_work(n_rows, n_columns)

    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        by_fold = neighbours.fold_order(data.rows)
        weights = neighbours.vote_weights(data.rows.weights)

        def work(batch: Batch, columns: dict[str, np.ndarray]) -> None:
            k = np.minimum(columns["k"], data.fewest_training_rows)
            workspace = neighbours.workspace(data.rows, by_fold, weights, scratch, int(k.max()))
            neighbours.predict_batch(data.rows, batch, workspace, k)

        return work

    def fitted_estimator(self, training: Training, parameters: dict[str, Any]) -> Any:
        """Every library breaks ties its own way. So each training row gets one more coordinate, which is 0 for a
        new row and puts each a little further away than the one before."""
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, KNeighborsTransformer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        matrix = training.matrix.astype(float)
        step = _TIE_BREAK * (np.square(matrix).sum(axis=1).mean() or 1)
        tie_breaks = np.sqrt(step * np.arange(len(matrix)))
        stored = np.column_stack([matrix, tie_breaks])
        add_zero = FunctionTransformer(np.pad, kw_args={"pad_width": ((0, 0), (0, 1))}).fit(matrix)

        k = min(parameters["k"], len(matrix))
        voter = (KNeighborsRegressor if training.is_regression else KNeighborsClassifier)(k, algorithm="brute")
        if training.weights is None or np.ptp(training.weights) == 0:
            return make_pipeline(add_zero, voter.fit(stored, training.truth))
        search = KNeighborsTransformer(n_neighbors=k, mode="connectivity", algorithm="brute").fit(stored)
        return make_pipeline(add_zero, search, *_weighted_vote(voter, training.truth, training.weights))

    def onnx(self, op: Any, estimator: Any, matrix: str) -> str:
        search, voter = estimator[1], estimator[-1]  # without weights, these are one step
        stored = search._fit_X
        # The squared distance, less the new row's own norm, which changes no order.
        distances = op("Add", op("MatMul", matrix, -2 * stored[:, :-1].T), np.square(stored).sum(axis=1))
        nearest = op("TopK", distances, search.n_neighbors, largest=0, output=1)

        if hasattr(voter, "classes_"):
            answers = op("Gather", np.eye(len(voter.classes_)), op("Gather", voter._y.astype(np.int64), nearest))
        else:
            answers = op("Gather", voter._y[:, None].astype(float), nearest)
        if voter is search:
            return op("ReduceMean", answers, 1, keepdims=0)
        weights = op("Gather", voter._fit_X.diagonal()[:, None], nearest)
        weighted_sum = op("ReduceSum", op("Mul", answers, weights), 1, keepdims=0)
        return op("Div", weighted_sum, op("ReduceSum", weights, 1, keepdims=0))


def _weighted_vote(voter: Any, truth: np.ndarray, weights: np.ndarray) -> list[Any]:
    """The pipeline steps that follow a sparse matrix with a 1 for each neighbour of a new row.

    scikit-learn weighs a neighbour only by a function of its distance. So each 1 becomes that neighbour's weight,
    which `voter` takes for a precomputed distance and uses as it is.
    """
    from scipy.sparse import diags
    from sklearn.neighbors import sort_graph_by_row_values
    from sklearn.preprocessing import FunctionTransformer

    diagonal = diags(neighbours.vote_weights(weights), format="csr")
    return [
        FunctionTransformer(methodcaller("dot", diagonal)),
        FunctionTransformer(sort_graph_by_row_values, kw_args={"warn_when_not_sorted": False}),
        voter.set_params(metric="precomputed", weights=np.positive).fit(diagonal, truth),
    ]
