"""Keeps every column and tunes the parameters, on the grid that every result's baseline uses."""

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.svm.model import ANY_GAMMA
from swarmsift.optimizers.contract import NoParams, Optimizer
from swarmsift.optimizers.search import Budget
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared.leftovers import spend_the_rest

_GRID_POINTS = 30  # the SVM's coarse grid has 20 and its fine grid 9


class AllFeatures(Optimizer):
    name = "all_features"
    title = "All features, tuned"
    citation = "A coarse grid, then the neighbours of its best point."
    defaults = {"gamma": list(ANY_GAMMA), "size_weight": 0.0}
    selects = False

    def expected_evaluations(self, budget: Budget) -> float:
        if budget.iterations is None:
            return budget.max_evaluations
        return min(_GRID_POINTS, budget.max_evaluations)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: NoParams) -> None:
        def evaluate(grid: np.ndarray) -> None:
            search.evaluate_masks(np.ones((len(grid), search.n_features), bool), grid)

        evaluate(tuning.coarse_grid(search.data, search.space, search.widest_mask))
        evaluate(search.space.around(search.winner.parameters))
        spend_the_rest(search, rng)
