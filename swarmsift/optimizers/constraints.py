"""The limits that every scored subset meets, and the repair that brings a mask within them."""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import kernel
from swarmsift.errors import InvalidInput


class Constraints(NamedTuple):
    forced: np.ndarray
    costs: np.ndarray
    fewest: int
    most: int
    max_cost: float
    total_cost: float  # of every candidate, before any prefilter

    @classmethod
    def free(cls, n_features: int) -> "Constraints":
        return cls(np.zeros(n_features, bool), np.ones(n_features), 1, n_features, np.inf, float(n_features))

    def cheapest(self) -> np.ndarray:
        """The features of the allowed subset that costs least."""
        return np.lexsort((self.costs, ~self.forced))[: max(self.fewest, self.forced.sum())]

    def check(self) -> None:
        forced, least_cost = int(self.forced.sum()), self.costs[self.cheapest()].sum()
        if self.fewest > len(self.costs):
            detail = f"min_features is {self.fewest}, but only {len(self.costs)} columns can be selected."
        elif forced > self.most:
            detail = f"always_include names {forced} columns, but max_features is {self.most}."
        elif least_cost > self.max_cost:
            detail = f"max_cost is {self.max_cost:g}, but the cheapest allowed subset costs {least_cost:g}."
        else:
            return
        raise InvalidInput("unsatisfiable_constraints", detail)

    def among(self, features: np.ndarray) -> "Constraints":
        return self._replace(forced=self.forced[features], costs=self.costs[features])

    def broken(self, masks: np.ndarray) -> np.ndarray:
        sizes = np.count_nonzero(masks, axis=1)
        broken = (sizes < self.fewest) | (sizes > self.most)
        return broken if self.max_cost == np.inf else broken | (masks @ self.costs > self.max_cost)

    def repair(self, masks: np.ndarray, priority: np.ndarray | np.random.Generator) -> None:
        """In place. Features are dropped and added by `priority`, one row per mask, or at random."""
        masks |= self.forced
        broken = np.flatnonzero(self.broken(masks))
        if len(broken):
            shape = len(broken), masks.shape[1]
            ranks = priority[broken] if isinstance(priority, np.ndarray) else priority.random(shape)
            wanted, repaired = masks[broken], np.zeros(shape, bool)
            order = np.lexsort((-ranks, ~wanted), axis=1)
            _fill(self, wanted, order, np.argsort(self.costs, kind="stable"), repaired)
            masks[broken] = repaired


@kernel
def _fill(limits: Constraints, wanted: np.ndarray, order: np.ndarray, by_cost: np.ndarray, out: np.ndarray) -> None:
    """Take features in order, passing over one that leaves too little to reach the fewest allowed."""
    for row in range(len(out)):
        mask, size, cost = out[row], 0, 0.0
        for feature in range(len(mask)):
            if limits.forced[feature]:
                mask[feature], size, cost = True, size + 1, cost + limits.costs[feature]
        for feature in order[row]:
            if size >= limits.most or (size >= limits.fewest and not wanted[row, feature]):
                break
            needed, bill = limits.fewest - size - 1, cost + limits.costs[feature]
            for other in by_cost:
                if needed <= 0 or limits.max_cost == np.inf:
                    break
                if other != feature and not mask[other]:
                    needed, bill = needed - 1, bill + limits.costs[other]
            if not mask[feature] and bill <= limits.max_cost:
                mask[feature], size, cost = True, size + 1, cost + limits.costs[feature]
