"""What the ant colonies share. Node 2j of the binary graph drops feature j, and node 2j + 1 keeps it."""

import numpy as np
from pydantic import Field

from swarmsift.compiled import kernel
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

from .moves import TINY


class GraphColony(Optimizer):
    """A colony on the binary graph, whose 4 D^2 edges limit its width."""

    masks_only = True
    auto_columns = 1000
    most_columns = 2500
    has_kernels = True


# The defaults are those of the QPACO paper.
class ColonyParams(Strict):
    alpha: float = Field(1.0, ge=0, le=10, description="The weight of pheromone.")
    beta: float = Field(0.5, ge=0, le=10, description="The weight of the heuristic.")
    evaporation: float = Field(0.049, ge=0, le=1)
    least_pheromone: float = Field(0.1, ge=1e-6, le=1, description="Also the amount at the start.")
    most_pheromone: float = Field(6.0, ge=1, le=1e6)

    def clipped(self, pheromone: np.ndarray) -> np.ndarray:
        return pheromone.clip(self.least_pheromone, self.most_pheromone)

    def weights(self, pheromone: np.ndarray, weighted_heuristic: np.ndarray) -> np.ndarray:
        """tau^alpha * eta^beta, to which the chance of taking an edge is proportional. It is given eta^beta."""
        tau = self.clipped(pheromone)
        if self.alpha != 1:  # a power of the whole graph is slow
            tau = tau**self.alpha
        return tau * weighted_heuristic


class FScoreParams(ColonyParams):
    # The paper says only that xi lies between 0 and 1.
    xi: float = Field(0.5, gt=0, lt=1, description="The appeal of dropping a feature, as a share of the mean F-score.")


def f_score_heuristic(search: SubsetSearch, params: FScoreParams) -> np.ndarray:
    """eta^beta as (D, 2): for dropping each feature, and for keeping it."""
    to_keep = search.data.univariate_scores()
    to_drop = np.full(len(to_keep), params.xi * to_keep.mean())
    eta = np.column_stack([to_drop, to_keep]).clip(TINY, 1 / TINY)
    return eta**params.beta


@kernel
def _walk(weights: np.ndarray, draws: np.ndarray, tours: np.ndarray, masks: np.ndarray, cumulative: np.ndarray) -> None:
    """Fills `masks` and shuffles `tours`: before each step, tour[:step] is visited and tour[step:] is not.

    Unsigned indices spare the inner loops Numba's test for negative ones.
    """
    n_features = tours.shape[1]
    for ant in range(len(tours)):
        tour = tours[ant]
        node = int(draws[ant, 0] * 2 * n_features)
        chosen = node // 2  # the place in the tour of the feature to visit
        keep = node % 2
        for step in range(n_features):
            if step > 0:
                # A roulette wheel over both nodes of every unvisited feature.
                edges = weights[node]
                total = 0.0
                for place in range(np.uint64(step), np.uint64(n_features)):
                    drop_node = np.uint64(2 * tour[place])
                    total += edges[drop_node] + edges[drop_node + np.uint64(1)]
                    cumulative[place] = total
                pointer = draws[ant, step] * total
                chosen = step
                for place in range(np.uint64(step), np.uint64(n_features - 1)):
                    chosen += cumulative[place] <= pointer  # counting is faster than a branch
                keep_weight = edges[2 * tour[chosen] + 1]
                keep = int(pointer >= cumulative[chosen] - keep_weight)
            tour[step], tour[chosen] = tour[chosen], tour[step]
            masks[ant, tour[step]] = keep
            node = 2 * tour[step] + keep


def walk(weights: np.ndarray, n_ants: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each ant starts at a random node and visits every feature once. `weights` is (from node, to node).

    Returns the tours, which list the features in the order of their visits, and the masks. Both are (ants, D).
    """
    n_features = len(weights) // 2
    tours = np.repeat(np.arange(n_features)[None], n_ants, axis=0)
    masks = np.empty(tours.shape, bool)
    _walk(weights, rng.random(tours.shape), tours, masks, np.empty(n_features))
    return tours, masks


def edges_of(tours: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """(ants, D - 1): the edges that each ant took, as positions in the flattened graph."""
    n_ants, n_features = tours.shape
    kept = masks[np.arange(n_ants)[:, None], tours]
    nodes = 2 * tours + kept
    return nodes[:, :-1] * (2 * n_features) + nodes[:, 1:]
