"""Random search: the control that any method must beat at the same budget."""

import numpy as np

from swarmsift.optimizers.registry import NoParams, optimizer
from swarmsift.optimizers.search import Search

_BATCH_CELLS = 200_000


@optimizer(
    title="Random search",
    citation="Each feature with probability one half, each parameter uniformly.",
    defaults={},
)
def random(search: Search, rng: np.random.Generator, params: NoParams) -> None:
    batch = min(max(_BATCH_CELLS // search.dimension, 16), 512)
    while left := search.planned_evaluations - search.evaluations:
        search.evaluate(search.uniform(rng, min(batch, left)))
        search.fraction = search.evaluations / search.planned_evaluations
