"""Steps that many methods share."""

import numpy as np


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def keep_better(
    held: np.ndarray,
    held_fitness: np.ndarray,
    rivals: np.ndarray,
    rival_fitness: np.ndarray,
    *,
    on_ties: bool = False,
) -> np.ndarray:
    """Replace, in place, each held row that its rival beats. Returns which."""
    beaten = rival_fitness <= held_fitness if on_ties else rival_fitness < held_fitness
    held[beaten], held_fitness[beaten] = rivals[beaten], rival_fitness[beaten]
    return beaten


class Stall:
    """Counts the iterations since the best fitness last fell."""

    def __init__(self, fitness: float) -> None:
        self._best, self.length = fitness, 0

    def note(self, fitness: float) -> int:
        self.length = 0 if fitness < self._best else self.length + 1
        self._best = fitness
        return self.length


class Elite:
    """The best `size` positions so far, best first."""

    def __init__(self, size: int, positions: np.ndarray, fitness: np.ndarray) -> None:
        self.size, self.positions, self.fitness = size, positions[:0], fitness[:0]
        self.absorb(positions, fitness)

    def absorb(self, positions: np.ndarray, fitness: np.ndarray) -> None:
        pooled = np.concatenate([self.fitness, fitness])
        best = pooled.argsort(kind="stable")[: self.size]
        self.positions, self.fitness = np.concatenate([self.positions, positions])[best], pooled[best]
