"""Support vector machines as models: cross-validation, single fits, and what a fit says of its features."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from swarmsift.control import Control
from swarmsift.models.batch import Batch
from swarmsift.models.contract import Model, Predictor, Worker
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.distances import LINEAR
from swarmsift.models.space import Parameter, Space
from swarmsift.models.work import distance_work
from swarmsift.threads import Scratch, scratch_of

from . import cross_validation, memory
from .predictor import SvmPredictor
from .sensitivity import margin_losses

MOST_CACHED_KERNEL_VALUES = 100_000_000  # float32, for all threads together
_SOLVER_WORK_PER_ROW = 1000
ANY_C = (1e-12, 1e12)
ANY_GAMMA = (1e-20, 1e12)
# The range is that of LIBSVM's guide. The papers search the kernel's width, which falls as gamma rises.
GAMMA = Parameter(
    2.0**-15, 2.0**3, grid=(1, 1 / 4, 1 / 16, 4, 1 / 64), limits=ANY_GAMMA, step=2, descending=True, per_variance=True
)


class Solution(NamedTuple):
    """A regression counts as one class, and its solution is for the standardised target."""

    coefficients: np.ndarray  # (rows, opposing class): each row's signed multiplier in that class pair
    intercepts: np.ndarray  # (class, later class)
    gamma: float


def _workspace(data: FoldedRows, scratch: Scratch, control: Control) -> memory.Workspace:
    values_in_a_quarter_of_memory = control.memory / 4 / np.float32().nbytes
    cached = int(min(MOST_CACHED_KERNEL_VALUES, values_in_a_quarter_of_memory))
    return memory.workspace(data.rows, scratch, cached // control.threads)


class SupportVectorMachine(Model):
    tasks: ClassVar[tuple[str, ...]] = ("classification",)
    has_kernels = True

    def gammas(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        """Each candidate's gamma, as the solver takes it. A model without one has the linear kernel."""
        return columns["gamma"] if "gamma" in self.space.parameters else np.full(len(columns["C"]), LINEAR)

    def in_target_units(self, data: FoldedRows, parameters: dict[str, float]) -> dict[str, float]:
        """From values for a standardised target. A parameter that is left out takes its likeliest value."""
        space = self.space.for_spread(data.target_spread)
        return space.named(space.points(1, **parameters)[0] * space.spread_units)

    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        return distance_work(n_rows, n_columns) + _SOLVER_WORK_PER_ROW * n_rows * n_folds

    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        return self._worker_in(_workspace(data, scratch, control), data)

    def _worker_in(self, workspace: memory.Workspace, data: FoldedRows) -> Worker:
        classes = memory.class_layout(data.rows, data.balanced)

        def work(batch: Batch, columns: dict[str, np.ndarray]) -> None:
            cross_validation.predict_batch(data.rows, classes, batch, workspace, columns["C"], self.gammas(columns))

        return work

    def solve(self, data: FoldedRows, mask: np.ndarray, parameters: dict[str, Any], control: Control) -> Solution:
        """One fit, on the training rows of the first fold. A parameter that is left out takes its likeliest value."""
        parameters = self.in_target_units(data, {}) | parameters
        workspace = _workspace(data, scratch_of(0), control)
        columns = {name: np.array([value], float) for name, value in parameters.items()}
        batch = Batch.pending(mask[None], data.n_rows, control.halt, data.task.n_outputs)  # scores need the optimum
        self._worker_in(workspace, data)(batch, columns)
        control.check()
        gamma = float(self.gammas(columns)[0])
        return Solution(workspace.coefficients[0, : data.n_rows], workspace.intercepts[0], gamma)

    def sensitivities(
        self, data: FoldedRows, mask: np.ndarray, parameters: dict[str, Any], control: Control
    ) -> np.ndarray:
        """What each feature gives to the margin of one fit."""
        solution = self.solve(data, mask, parameters, control)
        losses = margin_losses(data.rows, mask, solution.coefficients, solution.gamma, control.halt)
        control.check()
        return losses

    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        solution = self.solve(data, np.ones(data.n_features, bool), parameters, control)
        return SvmPredictor.of(data, parameters["C"], *solution)


class RbfSvm(SupportVectorMachine):
    name = "svm"
    title = "RBF SVM"
    # The range of C is that of LIBSVM's guide.
    space = Space({"C": Parameter(2.0**-5, 2.0**15, grid=(8, 1, 64, 1024), limits=ANY_C, step=3), "gamma": GAMMA})
    is_sized_by_the_panel = True

    def trial_points(self) -> np.ndarray:
        return self.space.points(2, C=[4, 16], gamma=[1 / 4, 1 / 64])
