"""Fireflies with opposition-based learning, at the start and whenever the best stalls."""

import math

import numpy as np
from pydantic import Field

from swarmsift.optimizers.search import Search

from . import fafs
from .shared.moves import Stall, keep_better, share_rounded_up, worst_first


# The tenth that is opposed is the paper's. It gives no value for the stall or the radius.
class Params(fafs.Params):
    stall: int = Field(5, ge=1, description="Iterations without a better best before the worst are opposed.")
    opposed_share: float = Field(0.1, gt=0, le=1)
    radius: float = Field(0.1, ge=0, description="The exclusion radius R, in units of the square root of D.")


def spread_out_worst(flies: np.ndarray, fitness: np.ndarray, params: Params) -> list[int]:
    """The fireflies to oppose: from the worst upward, passing over any within R of one already chosen."""
    count, dimension = flies.shape
    n_wanted = share_rounded_up(params.opposed_share, count)
    radius = params.radius * math.sqrt(dimension)
    worst, *others = worst_first(fitness).tolist()
    chosen = [worst]
    for fly in others:
        if len(chosen) == n_wanted:
            break
        squared_distances = np.square(flies[chosen] - flies[fly]).sum(axis=1)
        if squared_distances.min() > radius**2:
            chosen.append(fly)
    return chosen


def oppose(search: Search, flies: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each firefly gives way to its opposite, 1 - x, unless that is worse. Returns the flies and their fitness."""
    opposites = 1 - flies
    keep_better(flies, fitness, opposites, fafs.evaluate(search, opposites), on_ties=True)
    return flies, fitness


class Nofafs(fafs.FireflyMethod):
    name = "nofafs"
    title = "Opposition-based firefly feature selection (NOFAFS)"
    citation = "Xu, Yu, Zuo and Chen, on discrete opposition-based firefly feature selection"
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        flies = rng.random((search.population, search.dimension))
        fitness = fafs.evaluate(search, flies)
        flies, fitness = oppose(search, flies, fitness)
        stall = Stall(search.best_fitness)
        for _ in search.iterations():
            flies = fafs.moved_flies(flies, fitness, rng, params)
            fitness = fafs.evaluate(search, flies)
            stall.update(search.best_fitness)
            if stall.length >= params.stall:
                worst = spread_out_worst(flies, fitness, params)
                flies[worst], fitness[worst] = oppose(search, flies[worst], fitness[worst])
                stall = Stall(search.best_fitness)
