"""What every model provides. A subclass with a `name`, in a file of this package, is found by itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from swarmsift.control import Control
from swarmsift.threads import Scratch

from .batch import Batch
from .folded import FoldedRows
from .space import Space

# Takes candidates from a batch until none is left. It gets each parameter's values by name.
Worker = Callable[[Batch, dict[str, np.ndarray]], None]


class Predictions(NamedTuple):
    labels: np.ndarray  # (rows,)
    scores: np.ndarray  # (rows, classes)


class Predictor(ABC):
    """A fitted model. The held-out metrics, the service's predictions and both exports all come from one."""

    @abstractmethod
    def predict(self, matrix: np.ndarray) -> Predictions:
        """`matrix` is float64 (rows, columns)."""

    @abstractmethod
    def estimator(self) -> Any:
        """The same model made of scikit-learn's parts, predicting the labels' texts."""

    @abstractmethod
    def onnx(self, op: Any, matrix: str) -> str:
        """Add the model to an ONNX graph through `op`. Returns the name of each class's share of the votes."""


class Model(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]]
    space: ClassVar[Space]
    has_class_weights: ClassVar[bool] = True
    needs_scaling: ClassVar[bool] = True  # false when only the order of a column's values matters
    has_kernels: ClassVar[bool] = False  # a worker compiles them before it takes a job

    @abstractmethod
    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        """Roughly the multiplications that cross-validating half of the columns takes."""

    @abstractmethod
    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        """For one thread. It must look at `batch.halt` at least once a fit, and leave what is unfinished PENDING."""

    @abstractmethod
    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        """Train on all of `data`."""

    def trial_points(self) -> np.ndarray:
        """A few parameter points, likeliest first, that between them suit most subsets."""
        return self.space.product()
