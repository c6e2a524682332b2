"""Grey wolf optimiser: the pack closes in on its three best positions."""

import numpy as np

from swarmsift.optimizers.algorithms.shared.moves import Elite
from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search


class Gwo(Optimizer):
    name = "gwo"
    title = "Grey wolf optimiser"
    citation = "Mirjalili, Mirjalili and Lewis 2014"
    defaults = method_defaults("imfo")
    least_population = 3

    def run(self, search: Search, rng: np.random.Generator, params: NoParams) -> None:
        wolves = search.uniform(rng)
        leaders = Elite(3, wolves, search.evaluate(wolves))
        for t, last in search.iterations():
            draws, ahead = rng.random((2, 3, *wolves.shape)), leaders.positions[:, None]
            reach = (2 - 2 * t / last) * (2 * draws[0] - 1)
            wolves = (ahead - reach * np.abs(2 * draws[1] * ahead - wolves)).mean(axis=0)
            leaders.absorb(wolves, search.evaluate(wolves))
