"""Climbs from the best mask so far by flipping a few bits."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    flips: float = Field(1.0, gt=0, description="How many bits a step flips, on average.")


class Climb(Optimizer):
    name = "climb"
    title = "Hill climbing"
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        search.evaluate_masks(search.random_masks(rng))
        for _ in search.iterations():
            flipped = rng.random((search.population, search.n_features)) < params.flips / search.n_features
            search.evaluate_masks(search.best ^ flipped)
