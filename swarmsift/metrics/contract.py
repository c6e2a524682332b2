"""What every metric provides. A subclass with a `name`, in a file of this package, is found by itself."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np

# Scores need only put the rows in order for each class. Probabilities are scores too.
Output = Literal["labels", "scores", "probabilities", "values"]


class Metric(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # as it reads inside a sentence
    task: ClassVar[str]
    needs: ClassVar[Output]
    greater_is_better: ClassVar[bool] = True
    lowest: ClassVar[float] = 0.0  # that it can be; where greater is better, the highest is 1
    searchable: ClassVar[bool] = True  # false when a trivial model can score perfectly
    balances_classes: ClassVar[bool] = False  # a row of a small class counts for more
    is_share: ClassVar[bool] = False  # it reads well as a percentage

    @property
    def in_target_units(self) -> bool:
        """An error of values is measured as the target is, so its size says nothing across tables."""
        return self.needs == "values" and not self.greater_is_better

    @abstractmethod
    def value(self, task: Any, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The metric of many candidates, or of one under many weightings of the rows.

        `truth` is (rows,) and `weights` is (weightings, rows). `outputs` is (candidates, rows), with a last axis of
        classes for scores and probabilities. One of the two leading axes has length 1, and the result has the
        length of the other.
        """

    def unit(self, task: Any, truth: np.ndarray, weights: np.ndarray) -> float:
        """Where lower is better: the loss that a search counts as a score of 0, no loss being 1."""
        return 1.0
