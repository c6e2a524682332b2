"""The formulas that turn a score and a subset's size into fitness.

Lower is better, so where a paper maximises f, fitness is 1 - f.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .constraints import Constraints


@dataclass(frozen=True)
class Formula:
    name: str
    size_weight: float | None  # only the weighted formula has one
    constraints: Constraints
    target_share: float
    reference_score: Callable[[], float]  # the tuned score with all features, which takes fits to find

    @property
    def target_size(self) -> int:
        wanted = math.ceil(len(self.constraints.costs) * self.target_share)
        return min(max(wanted, self.constraints.fewest), self.constraints.most)

    @property
    def needs_reference(self) -> bool:
        return self.name == "support_vector"

    def costs(self, masks: np.ndarray) -> np.ndarray:
        return np.einsum("mf,f->m", masks, self.constraints.costs)

    def _sizes(self, masks: np.ndarray) -> np.ndarray:
        """Costs, in features of average cost."""
        prices = self.constraints.costs
        return np.maximum(self.costs(masks) * len(prices) / max(prices.sum(), 1e-300), 1)

    def __call__(self, scores: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if (weight := self.size_weight) is not None:
            return (1 - weight) * (1 - scores) + weight * self.costs(masks) / self.constraints.total_cost
        match self.name:
            case "inverse_size":
                return 1 - (0.5 * scores + 0.5 / self._sizes(masks))
            case "support_vector":
                return 1 - (scores + 0.1 * self.reference_score() / self._sizes(masks))
            case "target_size":
                return 1 - (scores - 0.5 * np.abs(masks.sum(axis=1) - self.target_size))
            case "affinity":
                return 1 - scores
        raise ValueError(f"there is no fitness formula {self.name!r}")
