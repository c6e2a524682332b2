"""What a method that ends by itself does with a budget that must be spent in full."""

import numpy as np

from swarmsift.optimizers.subset_search import SubsetSearch


def spend_the_rest(search: SubsetSearch, rng: np.random.Generator) -> None:
    """Try random parameters near the winner's until the budget is spent. With `iterations`, do nothing.

    It suits a method that takes the best score on the folds at its word.
    """
    while search.budget.iterations is None:
        factors = np.exp(rng.normal(size=(search.population, len(search.space.names))))
        masks = np.tile(search.winner.mask, (search.population, 1))
        search.evaluate_masks(masks, search.space.clip(search.winner.parameters * factors))
