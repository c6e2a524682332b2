"""The sizes that an elimination passes through, and the best subset at each."""

import numpy as np

from .constraints import Constraints

_PRICES = 4


def rungs(limits: Constraints, n_features: int) -> list[int]:
    """From `n_features` down to the fewest allowed, closer together where they are small. The cap is one of them."""
    fewest = limits.smallest
    sizes = [max(n_features, fewest)]
    while (size := sizes[-1]) > fewest:
        ratio = 0.8 if size <= 40 else 0.7 if size < 200 else 0.6
        floor = limits.most if size > limits.most else fewest
        sizes.append(max(min(size - 1, round(size * ratio)), floor))
    return sizes


def leading(limits: Constraints, rank: np.ndarray, sizes: list[int]) -> np.ndarray:
    """The best features for each size, within the limits. `rank` is each feature's place, 0 being the best."""
    masks = rank < np.array(sizes)[:, None]
    limits.repair(masks, np.broadcast_to(-rank.astype(float), masks.shape))
    return masks


def cheaper(limits: Constraints, rank: np.ndarray, size: int) -> np.ndarray:
    """For a few prices, the best features among those that cost no more. There are none if all cost the same."""
    prices = np.unique(np.quantile(limits.costs, np.linspace(0, 1, _PRICES + 1), method="lower"))[:-1]
    masks = np.zeros((len(prices), len(rank)), bool)
    for mask, price in zip(masks, prices):
        affordable = np.flatnonzero(limits.costs <= price)
        mask[affordable[np.argsort(rank[affordable])[:size]]] = True
    limits.repair(masks, np.broadcast_to(-rank.astype(float), masks.shape))
    return masks


def places(merits: np.ndarray) -> np.ndarray:
    """A rank, in which the highest merit comes first, and of equals the earliest."""
    return np.argsort(np.argsort(-merits, kind="stable"))
