"""Cautious swaps for a subset that a limit holds below the size that it needs.

The last survivors of an elimination need not be the best few. A freer search would raise the search score and nothing
else.
"""

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.proper_loss import ProperLoss, mean_and_error
from swarmsift.optimizers.subset_search import SubsetSearch

from .size_study import spare_evaluations

_LARGEST_SUBSET = 10  # in a larger one, no single feature makes a sure difference
_SURE = 2.0  # standard errors


def _with_swaps(search: SubsetSearch, mask: np.ndarray, by_rank: np.ndarray) -> np.ndarray:
    """The mask, then the likeliest swaps: a weak feature of it for a strong one of the others."""
    limits = search.constraints
    leaving = by_rank[(mask & ~limits.forced)[by_rank]][::-1]
    entering = by_rank[~mask[by_rank]][: search.population]
    pairs = sorted(np.ndindex(len(leaving), len(entering)), key=sum)
    masks = np.tile(mask, (len(pairs) + 1, 1))
    for swapped, (out, into) in zip(masks[1:], pairs):
        swapped[[leaving[out], entering[into]]] = False, True
    return masks[~limits.broken(masks)][: search.population + 1]


def swapped(search: SubsetSearch, mask: np.ndarray, relative: np.ndarray, by_rank: np.ndarray) -> np.ndarray:
    """Each round makes the best swap that surely helps. `by_rank` lists the features that may enter, best first."""
    if mask.sum() > _LARGEST_SUBSET or search.validator.model.is_costly:
        return mask
    loss = ProperLoss(search.validator)
    for _ in range(search.budget.iterations or search.population):
        masks = _with_swaps(search, mask, by_rank)
        if not 1 < len(masks) <= spare_evaluations(search, search.validator.n_folds):
            break
        losses = loss.of_rows(masks, tuning.to_absolute(search.data, search.space, masks, relative))
        search.charge(evaluations=len(masks))
        gains, errors = mean_and_error(losses[0] - losses, loss.weights)
        is_sure = gains > _SURE * errors
        if not is_sure.any():
            break
        mask = masks[np.where(is_sure, gains, 0).argmax()]
    return mask
