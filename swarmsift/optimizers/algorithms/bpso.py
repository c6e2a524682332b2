"""Binary particle swarm: a velocity is the log-odds that its bit is set."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import keep_better, sigmoid
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Scoring
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    inertia: float = Field(1.0, ge=0, le=2)
    cognitive: float = Field(2.0, ge=0, le=10)
    social: float = Field(2.0, ge=0, le=10)
    max_velocity: float = Field(4.0, gt=0, le=50)


class Swarm:
    def __init__(
        self, search: SubsetSearch, rng: np.random.Generator, params: Params, scoring: Scoring | None = None
    ) -> None:
        self.search, self.rng, self.params, self.scoring = search, rng, params, scoring
        self.masks = search.random_masks(rng)
        self.velocity = rng.uniform(-params.max_velocity, params.max_velocity, self.masks.shape)
        self.fitness = search.evaluate_masks(self.masks, scoring=scoring)
        self.bests, self.best_fitness = self.masks.copy(), self.fitness.copy()

    def step(self) -> None:
        params, bits = self.params, self.masks.astype(float)
        own, shared, draws = self.rng.random((3, *bits.shape))
        pull = params.cognitive * own * (self.bests - bits) + params.social * shared * (self.search.best - bits)
        self.velocity = (params.inertia * self.velocity + pull).clip(-params.max_velocity, params.max_velocity)
        self.masks = draws < sigmoid(self.velocity)
        self.fitness = self.search.evaluate_masks(self.masks, scoring=self.scoring)
        keep_better(self.bests, self.best_fitness, self.masks, self.fitness)


def fly(search: SubsetSearch, rng: np.random.Generator, params: Params, scoring: Scoring | None = None) -> None:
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
