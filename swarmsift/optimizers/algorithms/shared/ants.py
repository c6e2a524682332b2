"""What the ant colonies share. Node 2j of the binary graph drops feature j, and node 2j + 1 keeps it."""

import numpy as np
from pydantic import Field

from swarmsift.compiled import kernel
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

FLOOR = 1e-12


class GraphColony(Optimizer):
    """A colony on the binary graph, whose 4 D^2 edges limit its width."""

    masks_only = True
    auto_columns = 1000
    most_columns = 2500
    has_kernels = True


class ColonyParams(Strict):
    alpha: float = Field(1.0, ge=0, le=10, description="The weight of pheromone.")
    beta: float = Field(0.5, ge=0, le=10, description="The weight of the heuristic.")
    evaporation: float = Field(0.049, ge=0, le=1)
    least_pheromone: float = Field(0.1, ge=1e-6, le=1, description="Also the amount at the start.")
    most_pheromone: float = Field(6.0, ge=1, le=1e6)

    def clipped(self, pheromone: np.ndarray) -> np.ndarray:
        return pheromone.clip(self.least_pheromone, self.most_pheromone)

    def weights(self, pheromone: np.ndarray, weighted_heuristic: np.ndarray) -> np.ndarray:
        seen = self.clipped(pheromone)
        return (seen if self.alpha == 1 else seen**self.alpha) * weighted_heuristic


class FScoreParams(ColonyParams):
    xi: float = Field(0.5, gt=0, lt=1, description="The appeal of dropping a feature, as a share of the mean F-score.")


def f_score_heuristic(search: SubsetSearch, params: FScoreParams) -> np.ndarray:
    """(features, drop or keep), already raised to beta."""
    merit = search.data.univariate_scores()
    return np.column_stack([np.full(len(merit), params.xi * merit.mean()), merit]).clip(FLOOR, 1 / FLOOR) ** params.beta


@kernel
def _walk(weights: np.ndarray, draws: np.ndarray, order: np.ndarray, masks: np.ndarray, running: np.ndarray) -> None:
    features = order.shape[1]
    for ant in range(len(order)):
        tour, node = order[ant], int(draws[ant, 0] * 2 * features)
        place, keep = node >> 1, node & 1
        for step in range(features):
            if step:
                edges, total = weights[node], 0.0
                for at in range(np.uint64(step), np.uint64(features)):
                    target = np.uint64(2 * tour[at])
                    total += edges[target] + edges[target + np.uint64(1)]
                    running[at] = total
                mark, place = draws[ant, step] * total, step
                for at in range(np.uint64(step), np.uint64(features - 1)):
                    place += running[at] <= mark
                keep = int(mark >= running[place] - edges[2 * tour[place] + 1])
            tour[step], tour[place] = tour[place], tour[step]
            node, masks[ant, tour[step]] = 2 * tour[step] + keep, keep


def walk(weights: np.ndarray, ants: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each ant visits every feature once, from a random node. Returns the orders of the visits and the masks."""
    features = len(weights) // 2
    order, masks = np.repeat(np.arange(features)[None], ants, axis=0), np.empty((ants, features), bool)
    _walk(weights, rng.random(order.shape), order, masks, np.empty(features))
    return order, masks


def edges_of(order: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Each ant's edges, as positions in the flattened graph."""
    nodes = 2 * order + masks[np.arange(len(order))[:, None], order]
    return nodes[:, :-1] * (2 * order.shape[1]) + nodes[:, 1:]
