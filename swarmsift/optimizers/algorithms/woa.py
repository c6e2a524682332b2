"""Whale optimisation: encircle a leader, or spiral round the best position."""

import numpy as np

from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search


class Woa(Optimizer):
    name = "woa"
    title = "Whale optimisation"
    citation = "Mirjalili and Lewis 2016"
    defaults = method_defaults("imfo")

    def run(self, search: Search, rng: np.random.Generator, params: NoParams) -> None:
        whales = search.uniform(rng)
        search.evaluate(whales)
        for t, last in search.iterations():
            reach, weight, turn, coin = rng.random((4, len(whales), 1))
            reach, turn = (2 - 2 * t / last) * (2 * reach - 1), 2 * turn - 1
            leaders = np.where(np.abs(reach) < 1, search.best, whales[rng.integers(len(whales), size=len(whales))])
            spiral = np.abs(search.best - whales) * (np.exp(turn) * np.cos(2 * np.pi * turn)) + search.best
            whales = np.where(coin < 0.5, spiral, leaders - reach * np.abs(2 * weight * leaders - whales))
            search.evaluate(whales)
