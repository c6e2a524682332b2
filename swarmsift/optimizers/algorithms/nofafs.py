"""Fireflies with opposition-based learning, at the start and whenever the best stalls."""

import math

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import Stall, keep_better
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from . import fafs


class Params(fafs.Params):
    stall: int = Field(5, ge=1, description="Iterations without a better best before the worst are opposed.")
    opposed_share: float = Field(0.1, gt=0, le=1)
    radius: float = Field(0.1, ge=0, description="The exclusion radius R, in units of the square root of D.")


def spread_out_worst(flies: np.ndarray, fitness: np.ndarray, params: Params) -> list[int]:
    """From the worst upward, passing over any firefly within R of one already chosen."""
    wanted, radius = math.ceil(round(params.opposed_share * len(flies), 9)), params.radius * math.sqrt(flies.shape[1])
    chosen: list[int] = []
    for fly in np.argsort(-fitness, kind="stable").tolist():
        if not chosen or np.square(flies[chosen] - flies[fly]).sum(axis=1).min() > radius**2:
            chosen.append(fly)
            if len(chosen) == wanted:
                break
    return chosen


def oppose(search: SubsetSearch, flies: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    opposites = 1 - flies
    keep_better(flies, fitness, opposites, fafs.score(search, opposites), on_ties=True)
    return flies, fitness


class Nofafs(fafs.Fafs):
    name = "nofafs"
    title = "Opposition-based firefly feature selection (NOFAFS)"
    citation = "Xu, Yu, Zuo and Chen, on discrete opposition-based firefly feature selection"
    defaults = method_defaults("nofafs")
    params = Params

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:  # type: ignore[override]
        flies = rng.random((search.population, search.dimension))
        flies, fitness = oppose(search, flies, fafs.score(search, flies))
        stall = Stall(search.best_fitness)
        for _ in search.iterations():
            flies = fafs.flown(flies, fitness, rng, params)
            fitness = fafs.score(search, flies)
            if stall.note(search.best_fitness) >= params.stall:
                worst = spread_out_worst(flies, fitness, params)
                flies[worst], fitness[worst] = oppose(search, flies[worst], fitness[worst])
                stall = Stall(search.best_fitness)
