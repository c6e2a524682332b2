"""Ants pass the features in a fixed order, and take a keep arc or a drop arc at each."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import ants

_SIZE_PENALTY = 0.01  # for each selected feature. Chosen here: small, so that the score decides


class Params(ants.FScoreParams):
    elite_deposit: float = Field(0.1, ge=0, le=10, description="Laid on the best path so far, each iteration.")


def deposits(masks: np.ndarray, fitness: np.ndarray, best: np.ndarray, params: Params) -> np.ndarray:
    """(D, 2): what is laid on each drop arc and keep arc. It is the ants' mean reward, and a bonus on the best path."""
    rewards = (1 - fitness) / (1 + _SIZE_PENALTY * masks.sum(axis=1))
    shares = rewards / len(masks)
    from_ants = np.column_stack([shares @ ~masks, shares @ masks])
    on_best_path = np.column_stack([~best, best])
    return from_ants + params.elite_deposit * on_best_path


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
            keep_chance = weights[:, 1] / weights.sum(axis=1)
            masks = rng.random((search.population, search.n_features)) < keep_chance
            fitness = search.evaluate_masks(masks)
            laid = deposits(masks, fitness, search.best, params)
            pheromone = params.clipped((1 - params.evaporation) * pheromone + laid)
