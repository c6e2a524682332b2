"""What every metric provides. A subclass with a `name`, in a file of this package, is found by itself."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np

Output = Literal["labels", "scores", "values"]


class Metric(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # as it reads inside a sentence
    task: ClassVar[str]
    needs: ClassVar[Output]
    greater_is_better: ClassVar[bool] = True
    searchable: ClassVar[bool] = True  # false when a trivial model can score perfectly
    balances_classes: ClassVar[bool] = False  # a row of a small class counts for more

    @abstractmethod
    def value(self, task: Any, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The metric of many candidates, or of one under many weightings of the rows.

        `truth` is (rows,), `outputs` is (candidates, rows) and `weights` is (weightings, rows). One of the two
        leading axes has length 1, and the result has the length of the other.
        """

    def unit(self, task: Any, truth: np.ndarray) -> float:
        """Where lower is better: the loss that a search counts as a score of 0, no loss being 1."""
        return 1.0
