"""A fitted support vector regression, in the units of the target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from swarmsift.models.contract import Outputs, Predictor
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.distances import LINEAR

from .support import SupportVectors


@dataclass(frozen=True)
class SvrPredictor(Predictor):
    C: float
    epsilon: float
    support: SupportVectors
    coefficients: np.ndarray  # (support vectors, 1)
    intercept: float

    @classmethod
    def of(
        cls, data: FoldedRows, C: float, epsilon: float, multipliers: np.ndarray, intercepts: np.ndarray, gamma: float
    ) -> Self:
        """From the solver's solution, which is for the standardised target."""
        is_support = multipliers[:, 0] != 0
        is_support[0] |= not is_support.any()  # the exports need a vector, even if it counts for nothing
        support = SupportVectors.of(data, np.flatnonzero(is_support), gamma)
        coefficients = data.target_spread * multipliers[is_support].astype(float)
        intercept = data.target_mean + data.target_spread * intercepts[0, 0]

        # The solver's kernel differs from the usual one, as `SvmPredictor` explains.
        coefficients[coefficients.argmax()] -= coefficients.sum()
        if gamma == LINEAR:
            intercept -= support.norms @ coefficients[:, 0] / 2
        return cls(C, epsilon, support, coefficients, float(intercept))

    @cached_property
    def _slopes(self) -> np.ndarray:
        """(columns, 1): all that the linear kernel needs."""
        return self.support.vectors.T @ self.coefficients

    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        if self.support.gamma == LINEAR:
            return Outputs(matrix @ self._slopes + self.intercept)
        sums = [kernel @ self.coefficients for kernel in self.support.kernels(matrix)]
        return Outputs(np.concatenate(sums) + self.intercept)

    def estimator(self) -> Any:
        """An SVR that is fitted on one row, to set it up, and then given this solution."""
        from sklearn.svm import SVR

        svr = SVR(C=self.C, epsilon=self.epsilon, **self.support.kernel_arguments)
        svr.fit(self.support.vectors[:1], [0])
        self.support.give_to(svr)
        svr._n_support = np.full(2, len(self.coefficients), np.int32)  # libsvm keeps two counts in regression too
        svr.dual_coef_ = svr._dual_coef_ = np.ascontiguousarray(self.coefficients.T)
        svr.intercept_ = svr._intercept_ = np.array([self.intercept])
        return svr

    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        if self.support.gamma == LINEAR:
            sums = op("MatMul", matrix, self._slopes)
        else:
            sums = op("MatMul", *self.support.onnx_kernels(op, matrix, [slice(None)]), self.coefficients)
        return Outputs(op("Add", sums, self.intercept))
