"""Ants pass the features in a fixed order, and take a keep arc or a drop arc at each."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import ants


class Params(ants.FScoreParams):
    elite_deposit: float = Field(0.1, ge=0, le=10, description="Laid on the best path so far, each iteration.")


class Acofs(Optimizer):
    name = "acofs"
    title = "Ant colony feature selection (ACOFS)"
    citation = "Chen, Chen and Chen 2013"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        heuristic = ants.f_score_heuristic(search, params)
        pheromone = np.full(heuristic.shape, params.least_pheromone)
        for _ in search.iterations():
            weights = params.weights(pheromone, heuristic)
            masks = rng.random((search.population, search.n_features)) < weights[:, 1] / weights.sum(axis=1)
            reward = (1 - search.evaluate_masks(masks)) / (1 + 0.01 * masks.sum(axis=1)) / len(masks)
            laid = np.column_stack([reward @ ~masks, reward @ masks])
            laid += params.elite_deposit * np.column_stack([~search.best, search.best])
            pheromone = params.clipped((1 - params.evaporation) * pheromone + laid)
