"""Binary gravitational search: fitter masks are heavier, and flips grow likelier while the best stalls."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import Stall, keep_better
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    gravity: float = Field(1.0, ge=0, le=1000, description="G at the start.")
    max_velocity: float = Field(6.0, gt=0, le=50)
    k1: float = Field(1.0, ge=0, le=1, description="The flip rate that an endless stall would reach.")
    k2: float = Field(500.0, ge=1e-3, description="The iterations over which it approaches that.")


class Ibgsa(Optimizer):
    name = "ibgsa"
    title = "Improved binary gravitational search (IBGSA)"
    citation = "Rashedi and Nezamabadi-pour 2014"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        agents, count = search.random_masks(rng), search.population
        fitness, velocity = search.evaluate_masks(agents), np.zeros(agents.shape)
        stall = Stall(search.best_fitness)
        for t, last in search.iterations():
            mass = fitness.max() - fitness if fitness.max() > fitness.min() else np.ones(count)
            heavy = np.argsort(fitness, kind="stable")[: max(round(count * (1 - 0.98 * t / last)), 1)]
            bits = agents.astype(float)
            sizes = bits.sum(axis=1)
            apart = (sizes[:, None] + sizes[heavy] - 2 * bits @ bits[heavy].T) / search.n_features
            pull = rng.random(apart.shape) * (mass[heavy] / mass.sum()) * (apart > 0) / (apart + 1e-12)
            acceleration = params.gravity * (1 - t / last) * (pull @ bits[heavy] - pull.sum(axis=1)[:, None] * bits)
            velocity = (rng.random(bits.shape) * velocity + acceleration).clip(
                -params.max_velocity, params.max_velocity
            )
            floor = params.k1 * (1 - np.exp(-stall.length / params.k2))
            moved = agents ^ (rng.random(bits.shape) < floor + (1 - floor) * np.abs(np.tanh(velocity)))
            keep_better(agents, fitness, moved, search.evaluate_masks(moved), on_ties=True)
            stall.note(search.best_fitness)
