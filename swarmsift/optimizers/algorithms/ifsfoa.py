"""Forest optimisation: young trees seed their neighbours, and felled ones may be sown again far away.

The paper's improvements, the mixed start and the greedy seeding, are reconstructed from their names.
"""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


# The defaults follow forest optimisation for feature selection, where the two shares give LSC and GSC.
class Params(Strict):
    lifetime: int = Field(15, ge=1)
    area: int = Field(50, ge=1, le=200, description="The most trees in the forest.")
    local_share: float = Field(0.2, gt=0, le=1, description="Children of a young tree, as a share of D.")
    global_share: float = Field(
        0.5, gt=0, le=1, description="Bits flipped in a tree that is sown again, as a share of D."
    )
    transfer: float = Field(0.05, ge=0, le=1, description="The share of felled trees that are sown again.")


def _permutations(rng: np.random.Generator, count: int, n_features: int) -> np.ndarray:
    """(count, D): each row holds 0 to D - 1 in a random order."""
    return rng.random((count, n_features)).argsort(axis=1)


def first_trees(count: int, n_features: int, rng: np.random.Generator) -> np.ndarray:
    """Two thirds of the trees get a tenth of the features, and the rest more than half."""
    small_size = max(round(n_features / 10), 1)
    large_sizes = rng.integers(n_features // 2, n_features, count) + 1
    is_small = np.arange(count) < 2 * count / 3
    sizes = np.where(is_small, small_size, large_sizes)
    return _permutations(rng, count, n_features) < sizes[:, None]


class Forest:
    """Each tree's mask, fitness and age. Making a forest evaluates its first trees."""

    def __init__(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        self._search = search
        self._rng = rng
        self._params = params
        self._n_children = max(round(params.local_share * search.n_features), 1)
        self._n_global_flips = max(round(params.global_share * search.n_features), 1)
        self.trees = first_trees(search.population, search.n_features, rng)
        self.fitness = search.evaluate_masks(self.trees)
        self.ages = np.zeros(search.population, int)

    def seed_locally(self) -> None:
        """Trees of age 0 get children one bit away. A child stays if it is fitter, or as fit and smaller."""
        most_parents = 2 * self._params.area  # bounds the cost of a first population far above the area limit
        young = np.flatnonzero(self.ages == 0)[:most_parents]
        parents = np.repeat(young, self._n_children)
        flipped = _permutations(self._rng, len(young), self._search.n_features)[:, : self._n_children]
        children = self.trees[parents]
        children[np.arange(len(children)), flipped.ravel()] ^= True
        fitness = self._search.evaluate_masks(children)

        fitter = fitness < self.fitness[parents]
        as_fit = fitness == self.fitness[parents]
        smaller = children.sum(axis=1) < self.trees.sum(axis=1)[parents]
        stays = fitter | (as_fit & smaller)
        self.ages += 1
        self._plant(children[stays], fitness[stays])

    def limit_population(self) -> np.ndarray:
        """Fell the trees past their lifetime, then the worst beyond the area limit. Returns the felled masks."""
        ranked = np.lexsort((self.trees.sum(axis=1), self.fitness))  # by fitness, then by size
        self.ages[ranked[0]] = 0  # the best tree never ages
        alive = ranked[self.ages[ranked] <= self._params.lifetime]
        standing = alive[: self._params.area]
        felled = np.delete(self.trees, standing, axis=0)
        self.trees = self.trees[standing]
        self.fitness = self.fitness[standing]
        self.ages = self.ages[standing]
        return felled

    def seed_globally(self, felled: np.ndarray) -> None:
        """Plant a few of the felled trees again, with many bits flipped."""
        count = round(self._params.transfer * len(felled))
        chosen = self._rng.permutation(len(felled))[:count]
        flips = _permutations(self._rng, count, self._search.n_features) < self._n_global_flips
        seeds = felled[chosen] ^ flips
        self._plant(seeds, self._search.evaluate_masks(seeds))

    def _plant(self, trees: np.ndarray, fitness: np.ndarray) -> None:
        self.trees = np.concatenate([self.trees, trees])
        self.fitness = np.concatenate([self.fitness, fitness])
        self.ages = np.concatenate([self.ages, np.zeros(len(trees), int)])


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
        forest = Forest(search, rng, params)
        for _ in search.iterations():
            forest.seed_locally()
            felled = forest.limit_population()
            forest.seed_globally(felled)
