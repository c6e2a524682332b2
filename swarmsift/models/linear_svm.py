"""A support vector machine with the linear kernel."""

import numpy as np

from .kernels.distances import LINEAR
from .space import Parameter, Space
from .svm.model import SupportVectorMachine


class LinearSvm(SupportVectorMachine):
    name = "linear_svm"
    title = "linear SVM"
    # Past this C, a linear fit takes scikit-learn minutes and changes nothing.
    space = Space({"C": Parameter(2.0**-7, 2.0**7, grid=(1, 1 / 8, 8, 1 / 64, 64), limits=(1e-12, 1e12), step=3)})

    def trial_points(self) -> np.ndarray:
        return self.space.product(C=[1, 0.1, 10, 0.01])

    def ranking_parameters(self, variance: float) -> dict[str, float]:
        return {"C": 0.25}

    def gammas(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        return np.full(len(columns["C"]), LINEAR)
