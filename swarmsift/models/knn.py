"""k nearest neighbours. Of rows that are equally near, the earliest wins."""

from typing import Any

import numpy as np

from swarmsift.control import Control
from swarmsift.threads import Scratch

from .batch import Batch
from .contract import Worker
from .estimators import EstimatorModel
from .folded import FoldedRows
from .kernels import neighbours
from .space import Parameter, Space
from .work import distance_work

# Of a row's squared norm: above the rounding of a float64 distance, and far below that of the float32 rows.
_TIE_BREAK = 2.0**-46


class NearestNeighbours(EstimatorModel):
    name = "knn"
    title = "k nearest neighbours"
    tasks = ("classification",)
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

        def work(batch: Batch, columns: dict[str, np.ndarray]) -> None:
            k = np.minimum(columns["k"], data.fewest_training_rows)
            workspace = neighbours.workspace(data.rows, by_fold, scratch, int(k.max()))
            neighbours.predict_batch(data.rows, batch, workspace, k)

        return work

    def fitted_estimator(self, matrix: np.ndarray, truth: np.ndarray, parameters: dict, balanced: bool) -> Any:
        """Every library breaks ties its own way. So each training row gets one more coordinate, which is 0 for a
        new row and puts each a little further away than the one before."""
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        matrix = matrix.astype(float)
        step = _TIE_BREAK * (np.square(matrix).sum(axis=1).mean() or 1)
        tie_breaks = np.sqrt(step * np.arange(len(matrix)))
        classifier = KNeighborsClassifier(min(parameters["k"], len(matrix)), algorithm="brute")
        classifier.fit(np.column_stack([matrix, tie_breaks]), truth)
        add_zero = FunctionTransformer(np.pad, kw_args={"pad_width": ((0, 0), (0, 1))})
        return make_pipeline(add_zero.fit(matrix), classifier)

    def onnx(self, op: Any, estimator: Any, matrix: str) -> str:
        classifier = estimator[-1]
        stored = classifier._fit_X
        # The squared distance, less the new row's own norm, which changes no order.
        distances = op("Add", op("MatMul", matrix, -2 * stored[:, :-1].T), np.square(stored).sum(axis=1))
        nearest = op("TopK", distances, classifier.n_neighbors, largest=0, output=1)
        votes = op("Gather", np.eye(len(classifier.classes_)), op("Gather", classifier._y.astype(np.int64), nearest))
        return op("ReduceMean", votes, 1, keepdims=0)
