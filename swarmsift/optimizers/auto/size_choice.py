"""Picks a size from the noisy curve of scores, leaning to more features because too few do more harm."""

import numpy as np

from swarmsift.optimizers.subset_search import SubsetSearch

SIZE_WEIGHT = 0.03
_FREE_SHARE = 0.4  # of the features cost nothing where none seems to do harm
_MOST_FREE = 400  # but no more features than this
_SURCHARGE = 2 / 3  # on the features past the free share
_NARROW = 16  # in a table with fewer columns one would cost a point of score, so they are cheaper
_NEARLY_PERFECT = 0.02  # within this of a score of 1, the doubt about the curve fades
_HARMLESS = 0.01  # features do harm when all of them together score this much below the best
_ROWS_PER_DOUBLING = 0.5  # twice the features are worth this many wrong rows
_CLIFF = 0.025  # a neighbouring size that scores this much lower lacks something; it is no noise


def _smoothed(scores: np.ndarray) -> np.ndarray:
    """Neighbouring sizes share the noise away, but a cliff next door must not count against a size."""
    padded = np.pad(scores, ((0, 0), (1, 1)), "edge")
    beside = np.array([padded[:, :-2], padded[:, 2:]])
    neighbours = np.where(beside < scores - _CLIFF, np.fmin(beside.max(axis=0), scores), beside).mean(axis=0)
    return (scores + neighbours) / 2


def _size_correction(search: SubsetSearch, scores: np.ndarray, masks: np.ndarray, n_rows: int) -> np.ndarray:
    """What each subset's size adds to its fitness beyond the formula's size term."""
    doubt = min((1 - scores.max()) / _NEARLY_PERFECT, 1)
    harmlessness = max(1 - (scores.max() - scores[:, -1].max()) / _HARMLESS, 0)
    share = masks @ search.constraints.costs / search.constraints.total_cost
    free_share = min(_FREE_SHARE, _MOST_FREE / search.n_features)
    surcharge = np.maximum(share - free_share, 0) * _SURCHARGE
    discount = doubt * harmlessness * np.minimum(share, free_share)
    price = (share + surcharge - discount) * min(search.n_features / _NARROW, 1)
    doublings = np.log2(np.minimum(masks.sum(axis=1), _MOST_FREE) + 3)  # the 3 keeps the first few from dominating
    reward = doubt * _ROWS_PER_DOUBLING / n_rows * doublings
    return min(search.problem.size_weight or 0, SIZE_WEIGHT) * (price - share) - reward


def choose(
    search: SubsetSearch, scores: np.ndarray, finished: np.ndarray, masks: np.ndarray, n_rows: int
) -> tuple[int, int]:
    """The route and the size. `scores` and `finished` are (routes, sizes), and `masks` holds their subsets."""
    flat_masks = masks.reshape(-1, masks.shape[-1])
    fitness = search.formula(_smoothed(scores).ravel(), flat_masks)
    fitness += _size_correction(search, scores, flat_masks, n_rows)
    route, size = np.unravel_index(np.where(finished.ravel(), fitness, np.inf).argmin(), scores.shape)
    return int(route), int(size)
