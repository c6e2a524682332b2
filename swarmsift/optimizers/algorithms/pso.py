"""Particle swarm optimisation with a falling inertia."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict

from .shared.moves import keep_better, linear_schedule


# The two weights are Kennedy and Eberhart's. The inertia is the usual later addition.
class Params(Strict):
    inertia_start: float = Field(0.9, ge=0, le=2)
    inertia_end: float = Field(0.4, ge=0, le=2)
    cognitive: float = Field(2.0, ge=0, le=10)
    social: float = Field(2.0, ge=0, le=10)


def acceleration(
    particles: np.ndarray, personal_bests: np.ndarray, best: np.ndarray, rng: np.random.Generator, params: Params
) -> np.ndarray:
    """c1 r (p - x) + c2 r (g - x): towards each particle's own best position p, and towards the swarm's."""
    r1, r2 = rng.random((2, *particles.shape))
    cognitive = params.cognitive * r1 * (personal_bests - particles)
    social = params.social * r2 * (best - particles)
    return cognitive + social


class Pso(Optimizer):
    name = "pso"
    title = "Particle swarm optimisation"
    citation = "Kennedy and Eberhart 1995"
    defaults = method_defaults("imfo")
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        max_velocity = (search.upper - search.lower) / 2
        particles = search.uniform(rng)
        velocity = np.zeros_like(particles)
        personal_best_fitness = search.evaluate(particles)
        personal_bests = particles.copy()
        for t, last in search.iterations():
            inertia = linear_schedule(params.inertia_start, params.inertia_end, t, last)
            velocity *= inertia
            velocity += acceleration(particles, personal_bests, search.best, rng, params)
            velocity.clip(-max_velocity, max_velocity, out=velocity)
            particles += velocity
            keep_better(personal_bests, personal_best_fitness, particles, search.evaluate(particles))
