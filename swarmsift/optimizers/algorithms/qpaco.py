"""A binary ant colony in which each deposit of pheromone has a lifetime."""

from collections import deque

import numpy as np
from pydantic import Field

from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import ants


class Params(ants.FScoreParams):
    lifetime: int = Field(10, ge=1, le=200, description="Iterations after which what remains of a deposit expires.")


class Trail:
    def __init__(self, n_features: int, params: Params) -> None:
        self.params, self.pheromone = params, np.full((2 * n_features,) * 2, params.least_pheromone)
        self._deposits: deque[tuple[np.ndarray, np.ndarray]] = deque()

    def update(self, edges: np.ndarray, fitness: np.ndarray) -> None:
        """The amounts stay unclipped, or an expiring deposit would take away more than is left of it."""
        (count, steps), kept, flat = edges.shape, 1 - self.params.evaporation, self.pheromone.reshape(-1)
        spread = fitness.max() - fitness.min()
        quality = (fitness.max() - fitness) / spread if spread else np.ones(count)
        self._deposits.append((edges.ravel(), np.repeat(quality * (steps + 1) / count, steps)))
        flat *= kept
        np.add.at(flat, *self._deposits[-1])
        if len(self._deposits) > self.params.lifetime:
            where, amounts = self._deposits.popleft()
            np.subtract.at(flat, where, amounts * kept**self.params.lifetime)


class Qpaco(ants.GraphColony):
    name = "qpaco"
    title = "Quantized pheromone ant colony optimisation (QPACO)"
    citation = "Li, Liu, Yu and Yan 2020, A Quantized Pheromone Ant Colony Optimization Algorithm for Feature Selection"
    defaults = method_defaults("qpaco")
    params = Params

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        trail, heuristic = Trail(search.n_features, params), ants.f_score_heuristic(search, params).ravel()
        for _ in search.iterations():
            order, masks = ants.walk(params.weights(trail.pheromone, heuristic), search.population, rng)
            fitness = search.evaluate_masks(masks)
            trail.update(ants.edges_of(order, masks), fitness)
