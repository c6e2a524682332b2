"""Support vector machines with the linear kernel."""

import numpy as np

from swarmsift.control import Control

from .contract import RankingModel
from .folded import FoldedRows
from .space import Parameter, Space
from .svm.model import ANY_C, SupportVectorMachine
from .svm.svr import ANY_TARGET_UNITS, EPSILON, SupportVectorRegression


class _RanksByWeights(SupportVectorMachine, RankingModel):
    most_ranking_rows = 2000

    def importances(self, data: FoldedRows, mask: np.ndarray, control: Control) -> np.ndarray:
        wide_and_soft = self.in_target_units(data, {"C": 0.25})
        return self.sensitivities(data, mask, wide_and_soft, control)


class LinearSvm(_RanksByWeights):
    name = "linear_svm"
    title = "linear SVM"
    # Past this C, a linear fit takes scikit-learn minutes and changes nothing.
    space = Space({"C": Parameter(2.0**-7, 2.0**7, grid=(1, 1 / 8, 8, 1 / 64, 64), limits=ANY_C, step=3)})

    def trial_points(self) -> np.ndarray:
        return self.space.product(C=[1, 0.1, 10, 0.01])


class LinearSvr(SupportVectorRegression, _RanksByWeights):
    name = "linear_svm"
    title = "linear SVR"
    space = Space(
        {
            "C": Parameter(
                2.0**-9, 2.0**5, grid=(1, 1 / 8, 1 / 64, 8), limits=ANY_TARGET_UNITS, step=3, per_spread=True
            ),
            "epsilon": EPSILON,
        }
    )

    def trial_points(self) -> np.ndarray:
        return self.space.points(3, C=[1, 0.1, 0.01])
