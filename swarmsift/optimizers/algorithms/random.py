"""Random search: the control that any method must beat at the same budget."""

import numpy as np

from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.search import Search

# Batches are large enough to fill the threads, and small enough to spare memory and to show progress.
_BATCH_CELLS = 200_000
_SMALLEST_BATCH = 16
_LARGEST_BATCH = 512


class RandomSearch(Optimizer):
    name = "random"
    title = "Random search"
    citation = "Each feature with probability one half, each parameter uniformly."

    def run(self, search: Search, rng: np.random.Generator, params: NoParams) -> None:
        batch_size = min(max(_BATCH_CELLS // search.dimension, _SMALLEST_BATCH), _LARGEST_BATCH)
        planned = search.budget.planned_evaluations
        while search.evaluations < planned:
            count = min(batch_size, planned - search.evaluations)
            search.evaluate(search.uniform(rng, count))
            search.report_progress(search.evaluations / planned)
