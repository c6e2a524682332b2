"""What every model provides. A subclass with a `name`, in a file of this package, is found by itself.

Two classes may share a name if they serve different tasks.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from swarmsift.control import Control
from swarmsift.threads import Scratch

from .batch import Batch
from .folded import FoldedRows
from .space import Space

# Takes candidates from a batch until none is left. It gets each parameter's values by name.
Worker = Callable[[Batch, dict[str, np.ndarray]], None]


Tensor = TypeVar("Tensor")


class Outputs(NamedTuple, Generic[Tensor]):
    """As arrays, or as names in an ONNX graph."""

    values: Tensor  # (rows, task.n_outputs): the target, or scores that rise with a class's chance
    votes: Tensor | None = None  # (rows, classes): shares, if the model's own label is the most voted class


class Predictor(ABC):
    """A fitted model. The held-out metrics, the service's predictions and both exports all come from one."""

    @abstractmethod
    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        """`matrix` is float64 (rows, columns)."""

    @abstractmethod
    def estimator(self) -> Any:
        """The same model with scikit-learn's interface and nothing of swarmsift in it.

        `predict` gives the target, or the texts of the model's own labels. The scores are its `decision_function`,
        or, if it has none, its `predict_proba`.
        """

    @abstractmethod
    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        """Add the model to an ONNX graph through `op`."""


class Model(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]]
    space: ClassVar[Space]
    has_class_weights: ClassVar[bool] = True
    needs_scaling: ClassVar[bool] = True  # false when only the order of a column's values matters
    takes_raw_cells: ClassVar[bool] = False  # gaps as NaN and categories as codes, in place of 0/1 columns
    has_kernels: ClassVar[bool] = False  # a worker compiles them before it takes a job
    is_costly: ClassVar[bool] = False  # a fit takes milliseconds even on a small table
    is_sized_by_the_panel: ClassVar[bool] = False  # it gains from the same features as `panel`, which is far quicker

    # The defaults of max_search_rows and max_fit_rows. These suit a cost that grows with the square of the rows.
    most_search_rows: ClassVar[int] = 6_000
    most_fit_rows: ClassVar[int] = 30_000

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


class RankingModel(Model):
    """A model whose fit tells what each feature gives to it, so that `auto` can rank the features for it."""

    most_ranking_rows: ClassVar[int]

    @abstractmethod
    def importances(self, data: FoldedRows, mask: np.ndarray, control: Control) -> np.ndarray:
        """(features,), at least 0, from one untuned fit on all of `data` with the features in `mask`."""
