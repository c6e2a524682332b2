"""How far the outer searches agree on the columns."""

import numpy as np

from .result import Stability


def stability(names: np.ndarray, subsets: list[np.ndarray]) -> Stability:
    """The index is that of Nogueira, Sechidis and Brown 2018. Each subset holds positions in `names`."""
    shares = np.bincount(np.concatenate(subsets), minlength=len(names)) / len(subsets)
    index = None
    if len(subsets) > 1:
        variance = (shares * (1 - shares)).mean() * len(subsets) / (len(subsets) - 1)
        by_chance = shares.mean() * (1 - shares.mean())
        index = 1 - variance / by_chance if by_chance else 1.0
    return Stability(frequency=dict(zip(names, shares.tolist())), index=index)
