"""Logistic regression and ridge as models: their parameters, single fits, and what a fit says of its features."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.special import softmax

from swarmsift.control import Control
from swarmsift.metrics.calibration import by_class
from swarmsift.models.contract import Predictor, RankingModel, Worker
from swarmsift.models.folded import FoldedRows
from swarmsift.models.pipeline import one_blas_thread
from swarmsift.models.space import Parameter, Space
from swarmsift.tables.scaling import standardised
from swarmsift.threads import Scratch

from . import logistic, ridge
from .design import Design
from .predictor import LinearPredictor
from .wald import Fit, wald_statistics

_ANY_PENALTY = (1e-12, 1e12)
# A fit that ranks is penalised by one row's worth for each column, and by this share of all rows. With less,
# features that nearly repeat one another would each seem useless, and leave together.
_RANKING_SHRINKAGE = 0.05
_LEAST_CURVATURE = 1e-12
# In the units of `Model.work`.
_LOGISTIC_PASSES = 20  # over the rows, in one fit
_WORK_PER_ROW = 20  # besides its columns


class LinearModel(RankingModel):
    has_kernels = True
    most_search_rows = 50_000
    most_fit_rows = 1_000_000_000
    most_ranking_rows = 20_000

    @abstractmethod
    def _solve(self, data: FoldedRows, design: Design, penalty: float, control: Control) -> np.ndarray:
        """(outputs, 1 + columns): the intercepts, then the coefficients of the centred columns."""

    @abstractmethod
    def _ranking_fit(self, data: FoldedRows, columns: np.ndarray, rows_worth: float, control: Control) -> Fit:
        """On standardised columns, with a penalty that weighs as much as so many rows."""

    def _fitted(
        self, data: FoldedRows, matrix: np.ndarray, penalty: float, control: Control
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and the intercepts, for `matrix` as it is."""
        design = Design.of(matrix)
        if design.is_wide:
            basis, coordinates = np.linalg.qr(design.centred())
            coefficients, intercepts = self._fitted(data, coordinates, penalty, control)
            coefficients = coefficients @ basis.T
        else:
            solution = self._solve(data, design, penalty, control)
            coefficients, intercepts = solution[:, 1:].copy(), solution[:, 0]
        return coefficients, intercepts - coefficients @ design.centres

    def importances(self, data: FoldedRows, mask: np.ndarray, control: Control) -> np.ndarray:
        """The columns are standardised, so that their units do not matter."""
        widths = np.diff(data.rows.offsets)[mask]
        columns = standardised(data.rows.matrix[data.columns_of(mask)].astype(float))
        importances = np.zeros(len(mask))
        with one_blas_thread():
            fit = self._ranking_fit(data, columns, len(columns) + _RANKING_SHRINKAGE * data.n_rows, control)
            importances[mask] = wald_statistics(fit, widths)
        return importances


class Logistic(LinearModel):
    name = "linear"
    title = "logistic regression"
    tasks = ("classification",)
    space = Space({"C": Parameter(1e-4, 1e4, grid=(1, 10, 0.1, 100, 0.01, 1000, 0.001), limits=_ANY_PENALTY, step=3)})

    def trial_points(self) -> np.ndarray:
        return self.space.product(C=[1, 10, 0.1, 100, 0.01])

    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        size = min(n_columns / 2, n_rows)
        return n_rows * (size * n_columns / 4 + n_folds * _LOGISTIC_PASSES * (size + _WORK_PER_ROW))

    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        return logistic.worker(data)

    def _solve(self, data: FoldedRows, design: Design, penalty: float, control: Control) -> np.ndarray:
        return logistic.solve(data, design, 1 / penalty, control)

    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        coefficients, intercepts = self._fitted(data, data.rows.matrix, 1 / parameters["C"], control)
        settings = {"C": parameters["C"], "class_weight": "balanced" if data.balanced else None}
        return LinearPredictor(coefficients, intercepts, settings, data.task.classes)

    def _ranking_fit(self, data: FoldedRows, columns: np.ndarray, rows_worth: float, control: Control) -> Fit:
        """A row's curvature is taken as the same for all classes, so that one Hessian serves them all."""
        weights = data.training_weights()
        n_free_outputs = data.rows.n_classes - 1

        def curvature(chances: np.ndarray) -> np.ndarray:
            impurity = 1 - np.square(chances).sum(axis=-1)
            return np.maximum(impurity / max(n_free_outputs, 2), _LEAST_CURVATURE)  # p(1 - p) for two classes

        penalty = rows_worth * float(curvature(np.bincount(data.truth, weights) / weights.sum()))
        coefficients, intercepts = self._fitted(data, columns, penalty, control)
        chances = softmax(by_class(columns.T @ coefficients.T + intercepts), axis=1)
        noise = np.average(weights, weights=weights)
        return Fit(columns, coefficients, penalty, weights * curvature(chances), noise, n_free_outputs)


class Ridge(LinearModel):
    name = "linear"
    title = "ridge regression"
    tasks = ("regression",)
    space = Space(
        {"alpha": Parameter(1e-4, 1e5, grid=(1, 10, 0.1, 100, 0.01, 1000, 10_000), limits=_ANY_PENALTY, step=3)}
    )
    has_class_weights = False

    def trial_points(self) -> np.ndarray:
        return self.space.product(alpha=[1, 10, 0.1, 100, 1000])

    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        size = min(n_columns / 2, n_rows)
        products = n_rows**2 * n_columns / 4 if size == n_rows else 0
        return products + n_rows * (size + _WORK_PER_ROW) + n_folds * size**3 / 2

    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        return ridge.worker(data)

    def _solve(self, data: FoldedRows, design: Design, penalty: float, control: Control) -> np.ndarray:
        return ridge.solve(data, design, penalty, control)

    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        alpha = float(parameters["alpha"])
        coefficients, intercepts = self._fitted(data, data.rows.matrix, alpha, control)
        spread = data.target_spread
        return LinearPredictor(spread * coefficients, data.target_mean + spread * intercepts, {"alpha": alpha})

    def _ranking_fit(self, data: FoldedRows, columns: np.ndarray, rows_worth: float, control: Control) -> Fit:
        weights = data.rows.weights
        coefficients, intercepts = self._fitted(data, columns, rows_worth, control)
        errors = data.rows.targets - (coefficients[0] @ columns + intercepts)
        noise = (np.square(weights * errors).sum() + rows_worth * np.square(coefficients).sum()) / weights.sum()
        return Fit(columns, coefficients, rows_worth, weights, noise, 1)
