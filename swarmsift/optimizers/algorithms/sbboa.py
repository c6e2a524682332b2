"""Binary butterfly optimisation with a sigmoid transfer function."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import keep_better, sigmoid
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    modality: float = Field(0.01, ge=0, le=100, description="c in the fragrance c * I^a.")
    power_start: float = Field(0.1, ge=0, le=1)
    power_end: float = Field(0.3, ge=0, le=1)
    switch: float = Field(0.8, ge=0, le=1, description="The chance of flying towards the best.")


class Sbboa(Optimizer):
    name = "sbboa"
    title = "Binary butterfly optimisation (S-bBOA)"
    citation = "Arora and Anand 2019"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        flock = search.random_masks(rng)
        fitness = search.evaluate_masks(flock)
        for t, last in search.iterations():
            power = params.power_start + (params.power_end - params.power_start) * t / last
            fragrance, (coin, draw) = (
                params.modality * np.abs(fitness[:, None]) ** power,
                rng.random((2, len(flock), 1)),
            )
            j, k = flock[rng.integers(len(flock), size=(2, len(flock)))]
            heading = np.where(coin < params.switch, draw**2 * search.best - flock, draw**2 * j - k)
            moved = rng.random(flock.shape) < sigmoid(flock + heading * fragrance)
            keep_better(flock, fitness, moved, search.evaluate_masks(moved), on_ties=True)
