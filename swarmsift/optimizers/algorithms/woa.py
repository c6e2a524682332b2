"""Whale optimisation: encircle a leader, or spiral round the best position."""

import numpy as np

from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search

from .shared.moves import linear_schedule

_SPIRAL_CHANCE = 0.5  # the paper gives both moves the same


def hunt(whales: np.ndarray, best: np.ndarray, a: float, rng: np.random.Generator) -> np.ndarray:
    """Each whale spirals round the best position, or encircles a leader: the best if |A| < 1, else a random whale."""
    count = len(whales)
    r1, r2, r3, coin = rng.random((4, count, 1))
    A = a * (2 * r1 - 1)
    C = 2 * r2
    random_whales = whales[rng.integers(count, size=count)]
    leaders = np.where(np.abs(A) < 1, best, random_whales)
    encircling = leaders - A * np.abs(C * leaders - whales)

    turn = 2 * r3 - 1  # the paper's l
    spiral = np.exp(turn) * np.cos(2 * np.pi * turn)
    spiralling = np.abs(best - whales) * spiral + best
    return np.where(coin < _SPIRAL_CHANCE, spiralling, encircling)


class Woa(Optimizer):
    name = "woa"
    title = "Whale optimisation"
    citation = "Mirjalili and Lewis 2016"
    defaults = method_defaults("imfo")

    def run(self, search: Search, rng: np.random.Generator, params: NoParams) -> None:
        whales = search.uniform(rng)
        search.evaluate(whales)
        for t, last in search.iterations():
            a = linear_schedule(2, 0, t, last)  # as in the paper: from roaming to closing in
            whales = hunt(whales, search.best, a, rng)
            search.evaluate(whales)
