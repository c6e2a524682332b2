"""A binary ant colony in which each deposit of pheromone has a lifetime."""

from collections import deque

import numpy as np
from pydantic import Field

from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import ants


class Params(ants.FScoreParams):
    # The paper gives no value. This is about half the time that evaporation takes, 1 / 0.049.
    lifetime: int = Field(10, ge=1, le=200, description="Iterations after which what remains of a deposit expires.")


def quality(fitness: np.ndarray) -> np.ndarray:
    """From 1 for the iteration's best ant to 0 for its worst. If all are equal, 1."""
    spread = fitness.max() - fitness.min()
    if spread == 0:
        return np.ones(len(fitness))
    return (fitness.max() - fitness) / spread


class Trail:
    """The pheromone on each edge, as (from node, to node), and the deposits that have yet to expire.

    The amounts stay unclipped, or an expiring deposit would take away more than is left of it.
    """

    def __init__(self, n_features: int, params: Params) -> None:
        self._n_features = n_features
        self._params = params
        self._deposits: deque[tuple[np.ndarray, np.ndarray]] = deque()  # (edges, amounts), oldest first
        self.pheromone = np.full((2 * n_features, 2 * n_features), params.least_pheromone)

    def update(self, edges: np.ndarray, fitness: np.ndarray) -> None:
        """Evaporate, add every ant's deposit, and remove what remains of those whose lifetime is over."""
        persistence = 1 - self._params.evaporation
        pheromone = self.pheromone.reshape(-1)  # a view, indexed by edge
        pheromone *= persistence

        n_ants, edges_per_ant = edges.shape
        amounts = np.repeat(quality(fitness) * self._n_features / n_ants, edges_per_ant)
        np.add.at(pheromone, edges.ravel(), amounts)
        self._deposits.append((edges.ravel(), amounts))

        if len(self._deposits) > self._params.lifetime:
            old_edges, old_amounts = self._deposits.popleft()
            np.subtract.at(pheromone, old_edges, old_amounts * persistence**self._params.lifetime)


class Qpaco(ants.GraphColony):
    name = "qpaco"
    title = "Quantized pheromone ant colony optimisation (QPACO)"
    citation = "Li, Liu, Yu and Yan 2020, A Quantized Pheromone Ant Colony Optimization Algorithm for Feature Selection"
    defaults = method_defaults("qpaco")
    params = Params

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        trail = Trail(search.n_features, params)
        heuristic = ants.f_score_heuristic(search, params).ravel()  # of the node that an edge leads to
        for _ in search.iterations():
            tours, masks = ants.walk(params.weights(trail.pheromone, heuristic), search.population, rng)
            fitness = search.evaluate_masks(masks)
            trail.update(ants.edges_of(tours, masks), fitness)
