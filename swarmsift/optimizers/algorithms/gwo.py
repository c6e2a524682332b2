"""Grey wolf optimiser: the pack closes in on its three best positions."""

import numpy as np

from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search

from .shared.moves import Elite, linear_schedule

_N_LEADERS = 3  # the paper's alpha, beta and delta wolves


def hunt(wolves: np.ndarray, leaders: np.ndarray, a: float, rng: np.random.Generator) -> np.ndarray:
    """Each leader L proposes L - A |C L - x|, and a wolf moves to the mean of the proposals."""
    r1, r2 = rng.random((2, len(leaders), *wolves.shape))
    A = a * (2 * r1 - 1)
    C = 2 * r2
    L = leaders[:, None]
    proposals = L - A * np.abs(C * L - wolves)  # (leaders, wolves, D)
    return proposals.mean(axis=0)


class Gwo(Optimizer):
    name = "gwo"
    title = "Grey wolf optimiser"
    citation = "Mirjalili, Mirjalili and Lewis 2014"
    defaults = method_defaults("imfo")
    least_population = _N_LEADERS

    def run(self, search: Search, rng: np.random.Generator, params: NoParams) -> None:
        wolves = search.uniform(rng)
        leaders = Elite(_N_LEADERS, wolves, search.evaluate(wolves))
        for t, last in search.iterations():
            a = linear_schedule(2, 0, t, last)  # as in the paper: from roaming to closing in
            wolves = hunt(wolves, leaders.positions, a, rng)
            leaders.absorb(wolves, search.evaluate(wolves))
