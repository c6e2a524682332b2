"""Keeps every column and tunes the parameters, on the grid that every result's baseline uses."""

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.models.svm.model import ANY_GAMMA
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.search import Budget
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

from .shared.leftovers import spend_the_rest
from .shared.support_vectors import libsvm_defaults

_GRID_POINTS = 30  # the SVM's coarse grid has 20 and its fine grid 9


class Params(Strict):
    tune: bool = Field(True, description="False gives LIBSVM's defaults, C = 1 and gamma = 1 / columns.")


class AllFeatures(Optimizer):
    name = "all_features"
    title = "All features, tuned"
    citation = "A coarse grid, then the neighbours of its best point."
    defaults = {"gamma": list(ANY_GAMMA), "size_weight": 0.0}
    params = Params
    selects = False

    def expected_evaluations(self, budget: Budget) -> float:
        if budget.iterations is None:
            return budget.max_evaluations
        return min(_GRID_POINTS, budget.max_evaluations)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        def evaluate(grid: np.ndarray) -> None:
            search.evaluate_masks(np.ones((len(grid), search.n_features), bool), grid)

        if not params.tune:
            evaluate(libsvm_defaults(search.space, search.widest_mask[None]))
            return
        evaluate(tuning.coarse_grid(search.data, search.space, search.widest_mask))
        evaluate(search.space.around(search.winner.parameters))
        spend_the_rest(search, rng)
