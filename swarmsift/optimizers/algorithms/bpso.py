"""Binary particle swarm: a velocity is the log-odds that its bit is set."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Scoring
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

from .shared.moves import keep_better, sigmoid


# The defaults are the classic values of the binary swarm.
class Params(Strict):
    inertia: float = Field(1.0, ge=0, le=2)
    cognitive: float = Field(2.0, ge=0, le=10)
    social: float = Field(2.0, ge=0, le=10)
    max_velocity: float = Field(4.0, gt=0, le=50)


class Swarm:
    """Each particle's mask, velocity and personal best. Making a swarm evaluates its random start."""

    def __init__(
        self, search: SubsetSearch, rng: np.random.Generator, params: Params, scoring: Scoring | None = None
    ) -> None:
        self._search = search
        self._rng = rng
        self._params = params
        self._scoring = scoring
        self.masks = search.random_masks(rng)
        self.velocity = rng.uniform(-params.max_velocity, params.max_velocity, self.masks.shape)
        self.fitness = search.evaluate_masks(self.masks, scoring=scoring)
        self.personal_bests = self.masks.copy()
        self.personal_best_fitness = self.fitness.copy()

    def step(self) -> None:
        """v = w v + c1 r (p - x) + c2 r (g - x), within its limit. Each bit is then set with chance sigmoid(v)."""
        params = self._params
        bits = self.masks.astype(float)
        r1, r2, bit_draws = self._rng.random((3, *bits.shape))
        cognitive = params.cognitive * r1 * (self.personal_bests - bits)
        social = params.social * r2 * (self._search.best - bits)
        velocity = params.inertia * self.velocity + (cognitive + social)
        self.velocity = velocity.clip(-params.max_velocity, params.max_velocity)
        self.masks = bit_draws < sigmoid(self.velocity)
        self.fitness = self._search.evaluate_masks(self.masks, scoring=self._scoring)
        keep_better(self.personal_bests, self.personal_best_fitness, self.masks, self.fitness)

    def restart(self, particles: np.ndarray, masks: np.ndarray) -> None:
        """Put these particles at rest on `masks`, with no memory of their personal bests."""
        fitness = self._search.evaluate_masks(masks, scoring=self._scoring)
        self.masks[particles] = masks
        self.fitness[particles] = fitness
        self.velocity[particles] = 0
        self.personal_bests[particles] = masks
        self.personal_best_fitness[particles] = fitness


def fly(search: SubsetSearch, rng: np.random.Generator, params: Params, scoring: Scoring | None = None) -> None:
    """Run a swarm through all the iterations."""
    swarm = Swarm(search, rng, params, scoring)
    for _ in search.iterations():
        swarm.step()


class Bpso(Optimizer):
    name = "bpso"
    title = "Binary particle swarm optimisation"
    citation = "Kennedy and Eberhart 1997"
    defaults = method_defaults("imfo")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        fly(search, rng, params)
