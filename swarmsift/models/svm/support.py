"""The support vectors of a fitted model, and their kernel values with new rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.distances import LINEAR

_KERNEL_VALUES_AT_ONCE = 250_000  # they stay in the processor's cache
_FEWEST_ROWS_AT_ONCE = 128
_RESULTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class SupportVectors:
    vectors: np.ndarray  # (support vectors, columns)
    gamma: float

    @classmethod
    def of(cls, data: FoldedRows, rows: np.ndarray, gamma: float) -> Self:
        return cls(np.array(data.rows.matrix[:, rows].T, float, order="C"), gamma)

    @cached_property
    def norms(self) -> np.ndarray:
        """Squared."""
        return np.square(self.vectors).sum(axis=1)

    def kernels(self, matrix: np.ndarray, n_results: int = 1) -> Iterator[np.ndarray]:
        """(rows, support vectors), some rows at a time. The caller makes `n_results` numbers of each row."""
        step = max(_KERNEL_VALUES_AT_ONCE // max(len(self.vectors), 1), _FEWEST_ROWS_AT_ONCE)
        step = min(step, max(_RESULTS_AT_ONCE // n_results, 1))
        for start in range(0, len(matrix), step):
            rows = matrix[start : start + step]
            kernel = rows @ self.vectors.T
            if self.gamma != LINEAR:
                kernel *= 2 * self.gamma
                kernel -= self.gamma * self.norms
                kernel -= self.gamma * np.square(rows).sum(axis=1, keepdims=True)
                np.exp(np.minimum(kernel, 0, out=kernel), out=kernel)
            yield kernel

    def onnx_kernels(self, op: Any, matrix: str, spans: list[slice]) -> Iterator[str]:
        """One for each span of the vectors. ONNX's own SVM operators compute in float32, too coarse for a large C."""
        row_norms = op("ReduceSum", op("Mul", matrix, matrix), 1)
        for span in spans:
            kernel = op("MatMul", matrix, self.vectors[span].T)
            if self.gamma != LINEAR:
                squared = op("Sub", op("Add", row_norms, self.norms[span]), op("Add", kernel, kernel))
                kernel = op("Exp", op("Mul", squared, -self.gamma))
            yield kernel

    @property
    def kernel_arguments(self) -> dict[str, Any]:
        """For scikit-learn."""
        return {"kernel": "linear"} if self.gamma == LINEAR else {"gamma": self.gamma}

    def give_to(self, estimator: Any) -> None:
        """Replace those of a fitted scikit-learn SVM."""
        estimator.support_ = np.arange(len(self.vectors), dtype=np.int32)
        estimator.support_vectors_ = self.vectors
