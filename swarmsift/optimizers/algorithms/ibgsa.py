"""Binary gravitational search: fitter masks are heavier, and flips grow likelier while the best stalls."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

from .shared.moves import TINY, Stall, best_first, keep_better

_ATTRACTORS_LOST = 0.98  # in gravitational search all agents attract at first, and the best 2% at the end


# The defaults follow Rashedi and Nezamabadi-pour, except that of gravity, which is chosen here.
class Params(Strict):
    gravity: float = Field(1.0, ge=0, le=1000, description="G at the start.")
    max_velocity: float = Field(6.0, gt=0, le=50)
    k1: float = Field(1.0, ge=0, le=1, description="The flip rate that an endless stall would reach.")
    k2: float = Field(500.0, ge=1e-3, description="The iterations over which it approaches that.")


def masses(fitness: np.ndarray) -> np.ndarray:
    """They sum to 1, and the worst agent has none. If all agents are as fit, they are equal."""
    lead_over_worst = fitness.max() - fitness
    if not lead_over_worst.any():
        return np.full(len(fitness), 1 / len(fitness))
    return lead_over_worst / lead_over_worst.sum()


def acceleration(
    agents: np.ndarray, fitness: np.ndarray, gravity: float, n_attractors: int, rng: np.random.Generator
) -> np.ndarray:
    """G times the sum of r M_j (x_j - x) / R over the best agents j, R being the share of bits that differ."""
    attractors = best_first(fitness)[:n_attractors]
    bits = agents.astype(float)
    sizes = bits.sum(axis=1)
    differing_bits = sizes[:, None] + sizes[attractors] - 2 * bits @ bits[attractors].T  # (agents, attractors)
    distances = differing_bits / agents.shape[1]
    pulls = rng.random(distances.shape) * masses(fitness)[attractors] / (distances + TINY)
    pulls[distances == 0] = 0  # a twin pulls nowhere, and its huge factor would swamp the sums below
    return gravity * (pulls @ bits[attractors] - pulls.sum(axis=1)[:, None] * bits)


def flip_chance(velocity: np.ndarray, stall_length: int, params: Params) -> np.ndarray:
    """A + (1 - A) |tanh v|, where the floor A rises the longer the best has stalled."""
    floor = params.k1 * (1 - np.exp(-stall_length / params.k2))
    return floor + (1 - floor) * np.abs(np.tanh(velocity))


class Ibgsa(Optimizer):
    name = "ibgsa"
    title = "Improved binary gravitational search (IBGSA)"
    citation = "Rashedi and Nezamabadi-pour 2014"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        agents = search.random_masks(rng)
        fitness = search.evaluate_masks(agents)
        velocity = np.zeros(agents.shape)
        stall = Stall(search.best_fitness)
        for t, last in search.iterations():
            gravity = params.gravity * (1 - t / last)
            n_attractors = max(round(search.population * (1 - _ATTRACTORS_LOST * t / last)), 1)
            gained = acceleration(agents, fitness, gravity, n_attractors, rng)
            velocity = rng.random(agents.shape) * velocity + gained
            velocity = velocity.clip(-params.max_velocity, params.max_velocity)
            flips = rng.random(agents.shape) < flip_chance(velocity, stall.length, params)
            moved = agents ^ flips
            keep_better(agents, fitness, moved, search.evaluate_masks(moved), on_ties=True)
            stall.update(search.best_fitness)
