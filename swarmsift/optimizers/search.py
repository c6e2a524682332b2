"""The handle that an optimizer works through: a box of positions, a budget, and the best so far."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from swarmsift.control import Stop


class Search:
    """Minimises `objective` over a box. `evaluate` raises Stop when the budget is spent."""

    def __init__(
        self,
        objective: Callable[[np.ndarray], np.ndarray],
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        iterations: int | None,
        max_evaluations: int | None = None,
    ) -> None:
        self._objective, self._iterations, self.max_evaluations = objective, iterations, max_evaluations
        self.lower, self.upper, self.dimension, self.population = lower, upper, len(lower), population
        self.evaluations, self.fraction = 0, 0.0
        self.best, self.best_fitness = (lower + upper) / 2, math.inf

    @property
    def planned_evaluations(self) -> int:
        """For a method that has no iterations of its own."""
        by_iterations = self.population * self._iterations if self._iterations else math.inf
        return int(min(by_iterations, self.max_evaluations or math.inf))

    @property
    def evaluations_left(self) -> float:
        return (self.max_evaluations or math.inf) - self.evaluations

    @property
    def spends_whole_budget(self) -> bool:
        return self._iterations is None

    def iterations(self) -> Iterator[tuple[int, int]]:
        """Yields (t, T) from t = 1. With only a budget, T is how far the evaluations left will reach."""
        t, before = 0, self.evaluations
        while t != self._iterations:
            pace = max((self.evaluations - before) / t, 1) if t else self.population
            last = self._iterations or t + max(math.ceil((self.planned_evaluations - self.evaluations) / pace), 1)
            t += 1
            yield t, last
            self.fraction = max(self.fraction, t / last)
        raise Stop("iterations")

    def uniform(self, rng: np.random.Generator, count: int | None = None) -> np.ndarray:
        return self.lower + rng.random((count or self.population, self.dimension)) * (self.upper - self.lower)

    def evaluate(self, positions: np.ndarray) -> np.ndarray:
        """The fitness of each row, lower being better. Clips the positions in place."""
        np.fmax(np.fmin(positions, self.upper, out=positions), self.lower, out=positions)
        return self.spend(positions, self._objective)

    def spend(self, candidates: np.ndarray, objective: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if not len(candidates):
            return np.empty(0)
        if self.max_evaluations:
            candidates = candidates[: self.max_evaluations - self.evaluations]
        fitness = objective(candidates)
        self.evaluations += len(candidates)
        if fitness[leader := fitness.argmin()] < self.best_fitness:
            self.best, self.best_fitness = candidates[leader].copy(), float(fitness[leader])
        if self.max_evaluations:
            self.fraction = max(self.fraction, self.evaluations / self.max_evaluations)
            if self.evaluations >= self.max_evaluations:
                raise Stop("max_evaluations")
        return fitness
