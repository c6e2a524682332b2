"""Forest optimisation: young trees seed their neighbours, and felled ones may be sown again far away."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    lifetime: int = Field(15, ge=1)
    area: int = Field(50, ge=1, le=200, description="The most trees in the forest.")
    local_share: float = Field(0.2, gt=0, le=1, description="Children of a young tree, as a share of D.")
    global_share: float = Field(
        0.5, gt=0, le=1, description="Bits flipped in a tree that is sown again, as a share of D."
    )
    transfer: float = Field(0.05, ge=0, le=1, description="The share of felled trees that are sown again.")


def _shuffled_bits(rng: np.random.Generator, trees: int, n_features: int) -> np.ndarray:
    return rng.random((trees, n_features)).argsort(axis=1)


class Ifsfoa(Optimizer):
    name = "ifsfoa"
    title = "Improved forest optimisation feature selection (IFSFOA)"
    citation = "Chu et al. 2018"
    defaults = method_defaults("qpaco")
    params = Params
    masks_only = True
    auto_columns = 300
    most_columns = 2000

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        count, width = search.population, search.n_features
        local, distant = (max(round(share * width), 1) for share in (params.local_share, params.global_share))
        sizes = np.where(
            np.arange(count) < 2 * count / 3, max(round(width / 10), 1), rng.integers(width // 2, width, count) + 1
        )
        trees = _shuffled_bits(rng, count, width) < sizes[:, None]
        fitness, ages = search.evaluate_masks(trees), np.zeros(count, int)
        for _ in search.iterations():
            young = np.flatnonzero(ages == 0)[: 2 * params.area]
            parents = np.repeat(young, local)
            children = trees[parents]
            children[np.arange(len(parents)), _shuffled_bits(rng, len(young), width)[:, :local].ravel()] ^= True
            scores, smaller = search.evaluate_masks(children), children.sum(axis=1) < trees.sum(axis=1)[parents]
            stay = (scores < fitness[parents]) | ((scores == fitness[parents]) & smaller)
            trees, fitness = np.vstack([trees, children[stay]]), np.append(fitness, scores[stay])
            ages = np.append(ages + 1, np.zeros(stay.sum(), int))

            ranked = np.lexsort((trees.sum(axis=1), fitness))
            ages[ranked[0]] = 0
            standing = ranked[ages[ranked] <= params.lifetime][: params.area]
            felled = np.delete(np.arange(len(trees)), standing)
            sown = trees[rng.permutation(felled)[: round(params.transfer * len(felled))]]
            sown ^= _shuffled_bits(rng, len(sown), width) < distant
            fitness = np.append(fitness[standing], search.evaluate_masks(sown))
            trees, ages = np.vstack([trees[standing], sown]), np.append(ages[standing], np.zeros(len(sown), int))
