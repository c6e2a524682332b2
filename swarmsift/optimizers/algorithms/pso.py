"""Particle swarm optimisation with a falling inertia."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import keep_better
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict


class Params(Strict):
    inertia_start: float = Field(0.9, ge=0, le=2)
    inertia_end: float = Field(0.4, ge=0, le=2)
    cognitive: float = Field(2.0, ge=0, le=10)
    social: float = Field(2.0, ge=0, le=10)


class Pso(Optimizer):
    name = "pso"
    title = "Particle swarm optimisation"
    citation = "Kennedy and Eberhart 1995"
    defaults = method_defaults("imfo")
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        particles, limit = search.uniform(rng), (search.upper - search.lower) / 2
        fitness = search.evaluate(particles)
        bests, velocity = particles.copy(), np.zeros_like(particles)
        for t, last in search.iterations():
            own, shared = rng.random((2, *particles.shape))
            velocity *= params.inertia_start + (params.inertia_end - params.inertia_start) * t / last
            velocity += params.cognitive * own * (bests - particles) + params.social * shared * (
                search.best - particles
            )
            particles += velocity.clip(-limit, limit, out=velocity)
            keep_better(bests, fitness, particles, search.evaluate(particles))
