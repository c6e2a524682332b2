"""Random search: the control that any method must beat at the same budget."""

import numpy as np

from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.search import Search

_BATCH_CELLS = 200_000


class RandomSearch(Optimizer):
    name = "random"
    title = "Random search"
    citation = "Each feature with probability one half, each parameter uniformly."

    def run(self, search: Search, rng: np.random.Generator, params: NoParams) -> None:
        batch = min(max(_BATCH_CELLS // search.dimension, 16), 512)
        while left := search.budget.planned_evaluations - search.evaluations:
            search.evaluate(search.uniform(rng, min(batch, left)))
            search.report_progress(search.evaluations / search.budget.planned_evaluations)
