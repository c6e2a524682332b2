"""Differential evolution, rand/1/bin."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict

from .shared.moves import keep_better


# Storn and Price's F and CR, at their usual values.
class Params(Strict):
    scale: float = Field(0.5, ge=0, le=2)
    crossover: float = Field(0.9, ge=0, le=1)


def mutant_vectors(members: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """a + F (b - c) for each member, from three distinct others."""
    count = len(members)
    shuffled_offsets = 1 + rng.random((count, count - 1)).argsort(axis=1)  # 0 would be the member itself
    others = (np.arange(count) + shuffled_offsets[:, :3].T) % count
    a, b, c = members[others]
    return a + scale * (b - c)


def trial_vectors(members: np.ndarray, mutants: np.ndarray, crossover: float, rng: np.random.Generator) -> np.ndarray:
    """Binomial crossover: each coordinate comes from the mutant with chance CR, and one always does."""
    count, dimension = members.shape
    from_mutant = rng.random(members.shape) < crossover
    from_mutant[np.arange(count), rng.integers(dimension, size=count)] = True
    return np.where(from_mutant, mutants, members)


class De(Optimizer):
    name = "de"
    title = "Differential evolution"
    citation = "Storn and Price 1997"
    defaults = method_defaults("imfo")
    params = Params
    least_population = 4  # a member and three others

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        members = search.uniform(rng)
        fitness = search.evaluate(members)
        for _ in search.iterations():
            mutants = mutant_vectors(members, params.scale, rng)
            trials = trial_vectors(members, mutants, params.crossover, rng)
            keep_better(members, fitness, trials, search.evaluate(trials), on_ties=True)
