"""Steps that many methods share."""

import math

import numpy as np

TINY = 1e-12  # stands in for 0 where that would be divided by


def sigmoid(values: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-x)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def linear_schedule(start: float, end: float, t: int, last: int) -> float:
    """The value at iteration t of a setting that moves evenly from `start` at t = 0 to `end` at the last."""
    return start + (end - start) * t / last


def share_rounded_up(share: float, count: int) -> int:
    """How many members make up a share of `count`."""
    return math.ceil(round(share * count, 9))  # in floating point 0.07 * 100 is a little over 7


def best_first(fitness: np.ndarray) -> np.ndarray:
    """The members' numbers. Equals keep their order."""
    return fitness.argsort(kind="stable")


def worst_first(fitness: np.ndarray) -> np.ndarray:
    """The members' numbers. Equals keep their order."""
    return best_first(-fitness)


def keep_better(
    held: np.ndarray,
    held_fitness: np.ndarray,
    rivals: np.ndarray,
    rival_fitness: np.ndarray,
    *,
    on_ties: bool = False,
) -> np.ndarray:
    """Replace, in place, each held row that its rival beats, and its fitness. Returns which rows were replaced."""
    beaten = rival_fitness <= held_fitness if on_ties else rival_fitness < held_fitness
    held[beaten] = rivals[beaten]
    held_fitness[beaten] = rival_fitness[beaten]
    return beaten


class Stall:
    """Counts the iterations since the best fitness last fell."""

    def __init__(self, best_fitness: float) -> None:
        self._best_fitness = best_fitness
        self.length = 0

    def update(self, best_fitness: float) -> None:
        """Call it once after each iteration."""
        self.length = 0 if best_fitness < self._best_fitness else self.length + 1
        self._best_fitness = best_fitness


class Elite:
    """The best `size` positions so far, best first."""

    def __init__(self, size: int, positions: np.ndarray, fitness: np.ndarray) -> None:
        self.size = size
        self.positions = positions[:0]
        self.fitness = fitness[:0]
        self.absorb(positions, fitness)

    def absorb(self, positions: np.ndarray, fitness: np.ndarray) -> None:
        """Take in those of the new positions that beat a member."""
        pooled_fitness = np.concatenate([self.fitness, fitness])
        kept = best_first(pooled_fitness)[: self.size]
        self.positions = np.concatenate([self.positions, positions])[kept]
        self.fitness = pooled_fitness[kept]
