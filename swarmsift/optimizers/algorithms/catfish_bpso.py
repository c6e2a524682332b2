"""A binary swarm whose worst particles restart at the extremes when the best stalls."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from . import bpso
from .shared.moves import Stall, share_rounded_up, worst_first


# The defaults follow Chuang, Tsai and Yang.
class Params(bpso.Params):
    max_velocity: float = Field(6.0, gt=0, le=50)
    stall: int = Field(3, ge=1, description="Iterations without a better best before the catfish come.")
    restarted_share: float = Field(0.1, gt=0, le=1)


def catfish(count: int, n_features: int, rng: np.random.Generator) -> np.ndarray:
    """Masks at the extremes: each is all ones or all zeros, with equal chance."""
    is_all_ones = rng.random((count, 1)) < 0.5
    return np.repeat(is_all_ones, n_features, axis=1)


class CatfishBpso(Optimizer):
    name = "catfish_bpso"
    title = "Catfish binary particle swarm (CatfishBPSO)"
    citation = "Chuang, Tsai and Yang 2011"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        n_catfish = share_rounded_up(params.restarted_share, search.population)
        swarm = bpso.Swarm(search, rng, params)
        stall = Stall(search.best_fitness)
        for _ in search.iterations():
            swarm.step()
            stall.update(search.best_fitness)
            if stall.length >= params.stall:
                worst = worst_first(swarm.fitness)[:n_catfish]
                swarm.restart(worst, catfish(n_catfish, search.n_features, rng))
                stall = Stall(search.best_fitness)
