"""Differential evolution, rand/1/bin."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import keep_better
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict


class Params(Strict):
    scale: float = Field(0.5, ge=0, le=2)
    crossover: float = Field(0.9, ge=0, le=1)


class De(Optimizer):
    name = "de"
    title = "Differential evolution"
    citation = "Storn and Price 1997"
    defaults = method_defaults("imfo")
    params = Params
    least_population = 4

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        members, own = search.uniform(rng), np.arange(search.population)
        fitness = search.evaluate(members)
        for _ in search.iterations():
            others = rng.random((len(own), len(own) - 1)).argsort(axis=1)[:, :3].T
            a, b, c = members[(own + 1 + others) % len(own)]
            crossed = rng.random(members.shape) < params.crossover
            crossed[own, rng.integers(search.dimension, size=len(own))] = True
            trials = np.where(crossed, a + params.scale * (b - c), members)
            keep_better(members, fitness, trials, search.evaluate(trials), on_ties=True)
