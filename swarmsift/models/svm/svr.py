"""Epsilon support vector regression as a model. Its C and epsilon are measured as the target is."""

from typing import Any

import numpy as np

from swarmsift.control import Control
from swarmsift.models.batch import Batch
from swarmsift.models.contract import Predictor, Worker
from swarmsift.models.folded import FoldedRows
from swarmsift.models.space import Parameter, Space

from . import memory, regression
from .model import ANY_C, GAMMA, SupportVectorMachine
from .regressor import SvrPredictor

ANY_TARGET_UNITS = (1e-150, 1e150)  # a target may reach 1e100
EPSILON = Parameter(0.1, 0.1, grid=(0.1, 0.3, 0.02), limits=ANY_TARGET_UNITS, step=2, per_spread=True)


class SupportVectorRegression(SupportVectorMachine):
    tasks = ("regression",)
    has_class_weights = False

    def _worker_in(self, workspace: memory.Workspace, data: FoldedRows) -> Worker:
        one_class = memory.class_layout(data.rows, balanced=False)

        def standardised(values: np.ndarray) -> np.ndarray:
            """Within the range that the solver's float32 can carry."""
            return np.clip(values / data.target_spread, *ANY_C)

        def work(batch: Batch, columns: dict[str, np.ndarray]) -> None:
            Cs = standardised(columns["C"])
            epsilons = standardised(columns["epsilon"])
            regression.predict_batch(data.rows, one_class, batch, workspace, Cs, self.gammas(columns), epsilons)

        return work

    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        solution = self.solve(data, np.ones(data.n_features, bool), parameters, control)
        return SvrPredictor.of(data, parameters["C"], parameters["epsilon"], *solution)


class RbfSvr(SupportVectorRegression):
    name = "svm"
    title = "RBF SVR"
    space = Space(
        {
            "C": Parameter(2.0**-5, 2.0**10, grid=(2, 0.5, 8, 64), limits=ANY_TARGET_UNITS, step=2, per_spread=True),
            "gamma": GAMMA,
            "epsilon": EPSILON,
        }
    )
    is_sized_by_the_panel = True

    def trial_points(self) -> np.ndarray:
        return self.space.points(2, C=[4, 16], gamma=[1 / 4, 1 / 64])
