"""The limits that every scored subset meets, and the repair that brings a mask within them."""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, kernel
from swarmsift.errors import InvalidInput


class Constraints(NamedTuple):
    """What a subset must hold, and how large and costly it may be. Masks are bool (candidates, features)."""

    forced: np.ndarray  # bool (features,): those in every subset
    costs: np.ndarray  # (features,)
    fewest: int  # features in a subset
    most: int
    max_cost: float  # inf for no limit
    total_cost: float  # of all the features that could be selected, before any prefilter

    @classmethod
    def free(cls, n_features: int) -> "Constraints":
        """Allows any subset but the empty one."""
        return cls(
            forced=np.zeros(n_features, bool),
            costs=np.ones(n_features),
            fewest=1,
            most=n_features,
            max_cost=np.inf,
            total_cost=float(n_features),
        )

    @property
    def smallest(self) -> int:
        """The size of the smallest allowed subset."""
        return max(self.fewest, int(self.forced.sum()))

    def cheapest(self) -> np.ndarray:
        """The features of the allowed subset that costs least."""
        forced_then_by_cost = np.lexsort((self.costs, ~self.forced))
        return forced_then_by_cost[: self.smallest]

    def check(self) -> None:
        """Raise InvalidInput if no subset is allowed."""
        n_forced = int(self.forced.sum())
        least_cost = self.costs[self.cheapest()].sum()
        if self.fewest > len(self.costs):
            detail = f"min_features is {self.fewest}, but only {len(self.costs)} columns can be selected."
        elif n_forced > self.most:
            detail = f"always_include names {n_forced} columns, but max_features is {self.most}."
        elif least_cost > self.max_cost:
            detail = f"max_cost is {self.max_cost:g}, but the cheapest allowed subset costs {least_cost:g}."
        else:
            return
        raise InvalidInput("unsatisfiable_constraints", detail)

    def among(self, features: np.ndarray) -> "Constraints":
        """The same limits, for a search over these features only."""
        return self._replace(forced=self.forced[features], costs=self.costs[features])

    def broken(self, masks: np.ndarray) -> np.ndarray:
        """Whether each mask is too small, too large or too costly."""
        sizes = np.count_nonzero(masks, axis=1)
        broken = (sizes < self.fewest) | (sizes > self.most)
        if self.max_cost != np.inf:
            broken |= masks @ self.costs > self.max_cost
        return broken

    def repair(self, masks: np.ndarray, priority: np.ndarray | np.random.Generator) -> None:
        """Bring `masks` within the limits, in place.

        Features of high `priority`, which has the shape of `masks`, are the last dropped and the first added.
        A generator gives random priorities.
        """
        masks |= self.forced
        broken = np.flatnonzero(self.broken(masks))
        if len(broken) == 0:
            return
        wanted = masks[broken]
        priorities = priority[broken] if isinstance(priority, np.ndarray) else priority.random(wanted.shape)
        order = np.lexsort((-priorities, ~wanted), axis=1)  # the mask's own features first
        by_cost = np.argsort(self.costs, kind="stable")
        repaired = np.zeros(wanted.shape, bool)
        _fill(self, wanted, order, by_cost, repaired)
        masks[broken] = repaired


@inline
def _least_final_cost(
    limits: Constraints, mask: np.ndarray, size: int, cost: float, feature: int, by_cost: np.ndarray
) -> float:
    """The cost of `mask` with `feature`, and with the cheapest others that make up the fewest allowed."""
    cost += limits.costs[feature]
    missing = limits.fewest - size - 1
    for other in by_cost:
        if missing <= 0:
            break
        if other != feature and not mask[other]:
            cost += limits.costs[other]
            missing -= 1
    return cost


@kernel
def _fill(limits: Constraints, wanted: np.ndarray, order: np.ndarray, by_cost: np.ndarray, out: np.ndarray) -> None:
    """Build each empty mask of `out` from the forced features, then those in its `order` that it can afford.

    A feature that is not `wanted` is taken only to reach the fewest allowed.
    """
    has_cost_limit = limits.max_cost != np.inf
    for candidate in range(len(out)):
        mask = out[candidate]
        size = 0
        cost = 0.0
        for feature in range(len(mask)):
            if limits.forced[feature]:
                mask[feature] = True
                size += 1
                cost += limits.costs[feature]
        for feature in order[candidate]:
            if size >= limits.most or (size >= limits.fewest and not wanted[candidate, feature]):
                break
            if mask[feature]:
                continue
            if has_cost_limit and _least_final_cost(limits, mask, size, cost, feature, by_cost) > limits.max_cost:
                continue
            mask[feature] = True
            size += 1
            cost += limits.costs[feature]
