"""Makes the delivered subset one that the metrics describe.

They come from the outer searches. Where the search on all rows stands alone against those, it was probably unlucky.
"""

import contextlib

import numpy as np

from swarmsift.control import Stop
from swarmsift.models.climbing import Climb
from swarmsift.optimizers.ledger import Candidate
from swarmsift.optimizers.subset_search import SubsetSearch

# Shares of the outer searches. Of the usual five, these mean none and all.
_HARDLY_ANY = 0.1
_MOST = 0.5
_NEARLY_ALL = 0.9


def steadied_mask(search: SubsetSearch, shares: np.ndarray) -> np.ndarray:
    """What all outer searches kept joins, and what none kept gives way to what most did.

    Nothing leaves without a successor: with fewer rows, the outer searches may all have missed it.
    """
    assert search.ranking is not None
    own = search.winner.mask
    by_support = np.lexsort((search.ranking, -shares))  # the features, most often kept first
    unsupported = np.array([one for one in by_support[::-1] if own[one] and shares[one] <= _HARDLY_ANY], int)
    # If nothing that it kept has support, any that has some is better.
    least_share = _HARDLY_ANY if len(unsupported) == own.sum() else _MOST
    successors = np.array([one for one in by_support if not own[one] and shares[one] > least_share], int)
    n_unanimous = np.count_nonzero(shares[successors] >= _NEARLY_ALL)
    entering = successors[: max(len(unsupported), n_unanimous)]
    leaving = unsupported[: len(entering)]
    mask = own.copy()
    mask[entering] = True
    mask[leaving] = False
    priority = -np.argsort(by_support).astype(float)
    search.constraints.repair(mask[None], priority[None])
    return mask


def steady(search: SubsetSearch, shares: np.ndarray, seconds: float) -> bool:
    """Whether the winner changed. `shares` is how often the outer searches kept each feature."""
    mask = steadied_mask(search, shares)
    if (mask == search.winner.mask).all():
        return False
    climb = Climb(search.problem.validator_under, [search.scaling], search.space, mask)
    with contextlib.suppress(Stop), search.validator.control.deadline(seconds):
        climb.run()
        parameters = climb.parameters(climb.best)
        scores = search.validator.score(mask[None], parameters[None]).values
        search.validator.control.check()
        [fitness], [cost] = search.formula(scores, mask[None]), search.formula.costs(mask[None])
        search.ledger.crown(Candidate(mask, parameters, float(scores[0]), fitness, cost), search.ledger.evaluations)
        return True
    return False
