"""Binary butterfly optimisation with a sigmoid transfer function."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

from .shared.moves import keep_better, linear_schedule, sigmoid


# The defaults are Arora and Anand's.
class Params(Strict):
    modality: float = Field(0.01, ge=0, le=100, description="c in the fragrance c * I^a.")
    power_start: float = Field(0.1, ge=0, le=1)
    power_end: float = Field(0.3, ge=0, le=1)
    switch: float = Field(0.8, ge=0, le=1, description="The chance of flying towards the best.")


def flight(
    butterflies: np.ndarray, fragrance: np.ndarray, best: np.ndarray, switch: float, rng: np.random.Generator
) -> np.ndarray:
    """Real positions: x + (r^2 g - x) f in the global search, or x + (r^2 x_j - x_k) f in the local one."""
    count = len(butterflies)
    coin, r = rng.random((2, count, 1))
    x_j, x_k = butterflies[rng.integers(count, size=(2, count))]
    global_step = r**2 * best - butterflies
    local_step = r**2 * x_j - x_k
    step = np.where(coin < switch, global_step, local_step)
    return butterflies + step * fragrance[:, None]


class Sbboa(Optimizer):
    name = "sbboa"
    title = "Binary butterfly optimisation (S-bBOA)"
    citation = "Arora and Anand 2019"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        butterflies = search.random_masks(rng)
        fitness = search.evaluate_masks(butterflies)
        for t, last in search.iterations():
            power = linear_schedule(params.power_start, params.power_end, t, last)
            intensity = np.abs(fitness)  # some fitness formulas go below 0
            fragrance = params.modality * intensity**power
            positions = flight(butterflies, fragrance, search.best, params.switch, rng)
            moved = rng.random(positions.shape) < sigmoid(positions)
            keep_better(butterflies, fitness, moved, search.evaluate_masks(moved), on_ties=True)
