"""A binary swarm whose worst particles restart at the extremes when the best stalls."""

import math

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import Stall
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from . import bpso


class Params(bpso.Params):
    max_velocity: float = Field(6.0, gt=0, le=50)
    stall: int = Field(3, ge=1, description="Iterations without a better best before the catfish come.")
    restarted_share: float = Field(0.1, gt=0, le=1)


class CatfishBpso(Optimizer):
    name = "catfish_bpso"
    title = "Catfish binary particle swarm (CatfishBPSO)"
    citation = "Chuang, Tsai and Yang 2011"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        swarm = bpso.Swarm(search, rng, params)
        stall = Stall(search.best_fitness)
        for _ in search.iterations():
            swarm.step()
            if stall.note(search.best_fitness) >= params.stall:
                worst = np.argsort(-swarm.fitness, kind="stable")[
                    : math.ceil(round(params.restarted_share * search.population, 9))
                ]
                catfish = np.repeat(rng.random((len(worst), 1)) < 0.5, search.n_features, axis=1)
                swarm.best_fitness[worst] = search.evaluate_masks(catfish)
                swarm.masks[worst], swarm.bests[worst], swarm.velocity[worst] = catfish, catfish, 0
                stall = Stall(search.best_fitness)
