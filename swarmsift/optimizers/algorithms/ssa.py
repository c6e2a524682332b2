"""Sparrow search: producers explore, followers join the best of them, and scouts flee danger."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import keep_better
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict


class Params(Strict):
    producers: float = Field(0.2, gt=0, le=1, description="Their share of the flock.")
    scouts: float = Field(0.2, ge=0, le=1, description="Their share of the flock.")
    safety: float = Field(0.8, ge=0, le=1, description="Producers scatter when the alarm draw reaches this.")


class Flock:
    """Each sparrow's best position, from which its moves start."""

    def __init__(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        self.search, self.rng, self.params = search, rng, params
        self.bests = search.uniform(rng)
        self.fitness = search.evaluate(self.bests)
        self.n_producers = max(round(params.producers * search.population), 1)

    def move_producers(self, last: int) -> tuple[np.ndarray, np.ndarray]:
        """Ranks the flock first. Returns the producers' new positions and fitness."""
        order = np.argsort(self.fitness, kind="stable")
        self.bests, self.fitness = self.bests[order], self.fitness[order]
        producers, ranks = self.bests[: self.n_producers], np.arange(1, self.n_producers + 1)[:, None]
        if self.rng.random() < self.params.safety:
            moved = producers * np.exp(-ranks / ((1 - self.rng.random(ranks.shape)) * last))
        else:
            moved = producers + self.rng.normal(size=ranks.shape)
        return moved, self.search.evaluate(moved)

    def follow(self, producers: np.ndarray, fitness: np.ndarray, reach: np.ndarray | float = 1.0) -> None:
        split, leader = self.n_producers, producers[fitness.argmin()]
        followers, ranks = self.bests[split:], np.arange(split + 1, len(self.bests) + 1)[:, None]
        starving = self.rng.normal(size=ranks.shape) * np.exp(np.minimum((self.bests[-1] - followers) / ranks**2, 50))
        step = (np.where(self.rng.random(followers.shape) < 0.5, -1, 1) * np.abs(followers - leader)).mean(axis=1)
        moved = np.where(ranks > len(self.bests) / 2, reach * starving, leader + reach * step[:, None])
        keep_better(self.bests[:split], self.fitness[:split], producers, fitness)
        keep_better(followers, self.fitness[split:], moved, self.search.evaluate(moved))

    def scout(self) -> None:
        chosen = self.rng.permutation(len(self.bests))[: round(self.params.scouts * len(self.bests))]
        scouts, fitness, best, worst = self.bests[chosen], self.fitness[chosen], self.search.best, self.fitness.argmax()
        inward = best + self.rng.normal(size=scouts.shape) * np.abs(scouts - best)
        away = self.rng.uniform(-1, 1, len(chosen)) / (fitness - self.fitness[worst] + 1e-50)
        outward = scouts + away[:, None] * np.abs(scouts - self.bests[worst])
        moved = np.where((fitness > self.search.best_fitness)[:, None], inward, outward)
        keep_better(scouts, fitness, moved, self.search.evaluate(moved))
        self.bests[chosen], self.fitness[chosen] = scouts, fitness


class Ssa(Optimizer):
    name = "ssa"
    title = "Sparrow search (SSA-SVM)"
    citation = "Xue and Shen 2020"
    defaults = method_defaults("issa")
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        flock = Flock(search, rng, params)
        for _, last in search.iterations():
            flock.follow(*flock.move_producers(last))
            flock.scout()
