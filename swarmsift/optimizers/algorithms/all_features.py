"""Keeps every column and tunes the parameters, on the grid that every result's baseline uses."""

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.svm.model import ANY_GAMMA
from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.search import Budget
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared.leftovers import spend_the_rest

_GRID_POINTS = 30  # about, in both grids


class AllFeatures(Optimizer):
    name = "all_features"
    title = "All features, tuned"
    citation = "A coarse grid, then the neighbours of its best point."
    defaults = {"gamma": list(ANY_GAMMA), "size_weight": 0.0}
    selects = False

    def expected_evaluations(self, budget: Budget) -> float:
        return min(_GRID_POINTS, budget.max_evaluations) if budget.iterations else budget.max_evaluations

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: NoParams) -> None:
        def best_after(grid: np.ndarray) -> np.ndarray:
            search.evaluate_masks(np.ones((len(grid), search.n_features), bool), grid)
            return search.winner.parameters

        best = best_after(tuning.coarse_grid(search.data, search.space, search.widest_mask))
        best_after(search.space.around(best))
        spend_the_rest(search, rng)
