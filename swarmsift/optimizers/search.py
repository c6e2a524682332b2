"""The handle that an optimizer works through: a box of positions, a budget, and the best so far."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from swarmsift.control import Stop


class Budget(NamedTuple):
    population: int
    iterations: int | None  # without them, the evaluations are spent in full
    max_evaluations: float = math.inf
    max_fits: float = math.inf

    @property
    def planned_evaluations(self) -> int:
        """For a method that has no iterations of its own."""
        by_iterations = self.population * self.iterations if self.iterations else math.inf
        return int(min(by_iterations, self.max_evaluations))


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


class Search:
    """Minimises `objective` over a box. `evaluate` raises Stop when the budget is spent."""

    def __init__(
        self, objective: Callable[[np.ndarray], np.ndarray], lower: np.ndarray, upper: np.ndarray, budget: Budget
    ) -> None:
        self._objective = objective
        self._lower = read_only(lower)
        self._upper = read_only(upper)
        self._budget = budget
        self._evaluations = 0
        self._fraction = 0.0
        self._best = read_only((lower + upper) / 2)
        self._best_fitness = math.inf

    @property
    def lower(self) -> np.ndarray:
        return self._lower

    @property
    def upper(self) -> np.ndarray:
        return self._upper

    @property
    def dimension(self) -> int:
        return len(self._lower)

    @property
    def budget(self) -> Budget:
        return self._budget

    @property
    def population(self) -> int:
        return self._budget.population

    @property
    def evaluations(self) -> int:
        return self._evaluations

    @property
    def evaluations_left(self) -> float:
        return self._budget.max_evaluations - self._evaluations

    @property
    def fits(self) -> int:
        """The models trained so far. A plain function needs none."""
        return 0

    @property
    def fits_left(self) -> float:
        return self._budget.max_fits - self.fits

    @property
    def best(self) -> np.ndarray:
        """The fittest position or mask so far."""
        return self._best

    @property
    def best_fitness(self) -> float:
        return self._best_fitness

    @property
    def fraction(self) -> float:
        """How much of the search is done."""
        spent = max(self._evaluations / self._budget.max_evaluations, self.fits / self._budget.max_fits)
        return max(self._fraction, spent)

    def report_progress(self, fraction: float) -> None:
        """For a method that does not count `iterations`."""
        self._fraction = max(self._fraction, fraction)

    def iterations(self) -> Iterator[tuple[int, int]]:
        """Yields (t, T) from t = 1. With only a budget, T is how far what is left of it will reach."""
        evaluations_before, fits_before = self.evaluations, self.fits
        done = 0
        while done != self._budget.iterations:
            evaluations_each = max((self.evaluations - evaluations_before) / done, 1) if done else self.population
            affordable = self.evaluations_left / evaluations_each
            if self.fits > fits_before:
                affordable = min(affordable, self.fits_left / ((self.fits - fits_before) / done))
            last = self._budget.iterations or done + max(math.ceil(affordable), 1)
            done += 1
            yield done, last
            self.report_progress(done / last)
        raise Stop("iterations")

    def uniform(self, rng: np.random.Generator, count: int | None = None) -> np.ndarray:
        """Random positions; by default a population of them."""
        return self.lower + rng.random((count or self.population, self.dimension)) * (self.upper - self.lower)

    def evaluate(self, positions: np.ndarray) -> np.ndarray:
        """The fitness of each row, lower being better. Clips the positions in place."""
        np.fmax(np.fmin(positions, self.upper, out=positions), self.lower, out=positions)
        return self._spend(positions, self._objective)

    def _spend(self, candidates: np.ndarray, objective: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Evaluate what the budget has room for. `objective` answers for fewer when the fits run out."""
        if not len(candidates):
            return np.empty(0)
        fitness = objective(candidates[: int(min(len(candidates), self.evaluations_left))])
        self._evaluations += len(fitness)
        if len(fitness) and fitness.min() < self._best_fitness:
            self._best = read_only(candidates[fitness.argmin()].copy())
            self._best_fitness = float(fitness.min())
        if self.evaluations_left <= 0:
            raise Stop("max_evaluations")
        if len(fitness) < len(candidates):
            raise Stop("max_fits")
        return fitness
