"""Keeps every column and tunes the parameters, on the grid that every result's baseline uses."""

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.space import ANY_GAMMA
from swarmsift.optimizers.registry import NoParams, optimizer
from swarmsift.optimizers.subset_search import SubsetSearch


@optimizer(
    title="All features, tuned",
    citation="A coarse grid, then the neighbours of its best point.",
    defaults={"gamma": ANY_GAMMA, "size_weight": 0.0},
    selects=False,
)
def all_features(search: SubsetSearch, rng: np.random.Generator, params: NoParams) -> None:
    def best_after(grid: np.ndarray) -> np.ndarray:
        search.evaluate_masks(np.ones((len(grid), search.n_features), bool), grid)
        return search.winner.parameters

    best = best_after(tuning.coarse_grid(search.scorer, search.box, search.widest_mask))
    best_after(tuning.around(search.box, best))
