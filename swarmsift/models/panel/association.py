"""Tests of whether a feature goes with an outcome more than a shuffled copy of it would. Each gives p-values."""

import numpy as np
from scipy.special import chdtrc, gammaincc

from .columns import Columns, bands

MOST_PAIRED = 1000  # columns
_MOST_PAIRED_ROWS = 2000
_MOST_PAIRED_OUTPUTS = 3
_SHUFFLES = 60
_BANDS = 4
_CELLS_AT_ONCE = 2**22
_TINY = 1e-30


def either(*p_values: np.ndarray) -> np.ndarray:
    """Of several tests together, by Bonferroni's rule."""
    return np.minimum(len(p_values) * np.min(p_values, axis=0), 1)


def _tail(found: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """By a gamma distribution with the moments of `by_chance` along its last axis, which reaches beyond its draws."""
    mean, variance = by_chance.mean(axis=-1) + _TINY, by_chance.var(axis=-1, ddof=1) + _TINY
    return gammaincc(mean**2 / variance, found * mean / variance)


def _explained(ranks: np.ndarray, numbers: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """The squares that a slope explains, and those that bands do: (2, columns, versions of the outcome)."""
    n_rows, n_versions, _ = shuffled.shape
    flat = shuffled.reshape(n_rows, -1)

    def squares(design: np.ndarray) -> np.ndarray:
        sums = np.square(design @ flat).reshape(len(design), n_versions, -1).sum(axis=2)
        return sums / np.maximum(np.square(design).sum(axis=1), 1)[:, None]

    banded = bands(ranks, _BANDS)
    by_bands = sum(squares((banded == band).astype(np.float32)) for band in range(_BANDS))
    return np.array([squares(ranks) + squares(numbers), by_bands])


def _weighted(outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return ((outcome - np.average(outcome, axis=0, weights=weights)) * weights[:, None]).astype(np.float32)


def alone(columns: Columns, outcome: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each feature: along a slope, or in any pattern of bands or levels. `outcome` is (rows, outputs)."""
    orders = [np.arange(len(outcome)), *(rng.permutation(len(outcome)) for _ in range(_SHUFFLES))]
    shuffled = _weighted(outcome, weights)[np.column_stack(orders)]
    features, places = np.unique(columns.owners, return_inverse=True)
    explained = np.zeros((2, len(features), len(orders)))
    step = max(_CELLS_AT_ONCE // len(outcome), 1)
    for start in range(0, len(places), step):
        some = slice(start, start + step)
        for sums, of_columns in zip(explained, _explained(columns.ranks[some], columns.numbers[some], shuffled)):
            np.add.at(sums, places[some], of_columns)
    return either(*_tail(explained[..., 0], explained[..., 1:]))


def in_a_pair(ranks: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, in a product with its best partner: the p-value, and the squared z-score behind it.

    This sees two columns that matter only together. `ranks` starts with the rows of `outcome`, which are shuffled.
    """
    n_rows = min(len(outcome), _MOST_PAIRED_ROWS)
    ranks, outputs = ranks[:, :n_rows], _weighted(outcome, weights)[:n_rows, :_MOST_PAIRED_OUTPUTS].T
    best = np.zeros(len(ranks))
    for output in outputs:
        products = ranks * output
        variances = np.square(products) @ np.square(ranks).T
        best = np.maximum(best, (np.square(products @ ranks.T) / (variances + _TINY)).max(axis=1))
    return np.minimum(chdtrc(1, best) * len(ranks) * len(outputs), 1), best
