"""Support vector machines with the linear kernel."""

import numpy as np

from .space import Parameter, Space
from .svm.model import ANY_C, SupportVectorMachine
from .svm.svr import ANY_TARGET_UNITS, EPSILON, SupportVectorRegression


class LinearSvm(SupportVectorMachine):
    name = "linear_svm"
    title = "linear SVM"
    # Past this C, a linear fit takes scikit-learn minutes and changes nothing.
    space = Space({"C": Parameter(2.0**-7, 2.0**7, grid=(1, 1 / 8, 8, 1 / 64, 64), limits=ANY_C, step=3)})

    def trial_points(self) -> np.ndarray:
        return self.space.product(C=[1, 0.1, 10, 0.01])

    def ranking_parameters(self, variance: float) -> dict[str, float]:
        return {"C": 0.25}


class LinearSvr(SupportVectorRegression):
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

    def ranking_parameters(self, variance: float) -> dict[str, float]:
        return {"C": 0.25}
