"""Recursive feature elimination, by any measure of a feature's merit."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from swarmsift.optimizers.ladder import leading, places
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

_RANKING_SHARE = 0.5  # of the fits that are left, at most, go on elimination; the rest score the subsets

Merit = Callable[[np.ndarray], np.ndarray]  # from a mask to the merit of each feature within it


class EliminationParams(Strict):
    singly_below: int = Field(100, ge=1, description="With more features than this left, a tenth go in each round.")


def eliminate(search: SubsetSearch, merit_within: Merit, params: EliminationParams) -> None:
    """Drop the features of least merit round by round, then evaluate the nested subsets."""
    survival, sizes = _drop_in_rounds(search, merit_within, params)
    search.evaluate_masks(leading(search.constraints, places(survival), _affordable_sizes(search, sizes).tolist()))


def _drop_in_rounds(
    search: SubsetSearch, merit_within: Merit, params: EliminationParams
) -> tuple[np.ndarray, list[int]]:
    """Returns each feature's survival, which is higher the later it left, and the subset sizes on the way."""
    forced = search.constraints.forced
    fewest = search.constraints.smallest
    reserved_fits = max((1 - _RANKING_SHARE) * search.fits_left, search.validator.n_folds)
    mask = np.ones(search.n_features, bool)
    survival = np.zeros(search.n_features)
    sizes = []
    merit = None
    while (size := int(mask.sum())) > fewest:
        sizes.append(size)
        if merit is None or search.fits_left - 1 >= reserved_fits:  # otherwise the last ranking stands
            merit = merit_within(mask)
        n_dropped = max(size // 10, 1) if size > params.singly_below else 1
        n_dropped = min(n_dropped, size - fewest)
        weakest_first = np.argsort(np.where(mask & ~forced, merit, np.inf), kind="stable")
        dropped = weakest_first[:n_dropped]
        mask[dropped] = False
        survival[dropped] = np.arange(n_dropped) - size  # negative, so below those that never leave
    return survival, [*sizes, fewest]


def _affordable_sizes(search: SubsetSearch, sizes: list[int]) -> np.ndarray:
    """As many of the allowed sizes as the budget can score, evenly spread."""
    allowed = np.unique(np.minimum(sizes, search.constraints.most))
    most_by_fits = max(search.fits_left / search.validator.n_folds, 1)
    count = int(min(len(allowed), search.evaluations_left, most_by_fits))
    return allowed[np.linspace(0, len(allowed) - 1, count).round().astype(int)]
