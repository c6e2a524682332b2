"""Tunes a model's parameters for one subset: a coarse grid, then the neighbours of its best point.

A relative point holds a parameter such as gamma in units of the subset's variance, or of the target's spread, so
that it keeps its meaning as those change.
"""

import math
from typing import NamedTuple

import numpy as np

from .batch import PENDING, SOUND
from .cross_validator import CrossValidator
from .folded import FoldedRows
from .space import Space, distinct


class Scored(NamedTuple):
    """One entry for each candidate."""

    parameters: np.ndarray
    scores: np.ndarray
    status: np.ndarray


class Tuned(NamedTuple):
    parameters: np.ndarray
    score: float


def _units(data: FoldedRows, space: Space, masks: np.ndarray) -> np.ndarray:
    """(masks, parameters): what turns absolute values into relative ones."""
    variances = np.einsum("mf,f->m", masks, data.feature_variances)[:, None]
    return np.where(space.per_variance & (variances > 0), variances, 1) / space.spread_units


def to_absolute(data: FoldedRows, space: Space, masks: np.ndarray, relative: np.ndarray) -> np.ndarray:
    """Parameters for each mask, from one relative point or one for each."""
    return space.clip(relative / _units(data, space, masks))


def to_relative(data: FoldedRows, space: Space, mask: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    return parameters * _units(data, space, mask[None])[0]


def coarse_grid(data: FoldedRows, space: Space, mask: np.ndarray) -> np.ndarray:
    """Its first point is the likeliest."""
    return distinct(to_absolute(data, space, mask[None], space.product()))


def thinned(grid: np.ndarray, most: float) -> np.ndarray:
    """At most `most` of its rows, evenly spread, and always the first."""
    if len(grid) <= most:
        return grid
    return grid[np.linspace(0, len(grid), max(int(most), 1), endpoint=False).astype(int)]


def best_for_each(validator: CrossValidator, masks: np.ndarray, grids: np.ndarray) -> Scored:
    """`grids` is (masks, points, parameters). A mask is PENDING unless all its points were scored."""
    n_masks, n_points, n_parameters = grids.shape
    found = validator.score(np.repeat(masks, n_points, axis=0), grids.reshape(n_masks * n_points, n_parameters))
    scores = found.values.reshape(n_masks, n_points)
    status = found.status.reshape(n_masks, n_points)
    sound_first = np.lexsort((-scores, status != SOUND))
    best = np.arange(n_masks), sound_first[:, 0]
    return Scored(grids[best], scores[best], np.where((status == PENDING).any(axis=1), PENDING, status[best]))


def best_on_grid(validator: CrossValidator, mask: np.ndarray, grid: np.ndarray) -> Tuned:
    best = best_for_each(validator, mask[None], grid[None])
    validator.control.check()
    return Tuned(best.parameters[0], float(best.scores[0]))


def tune(validator: CrossValidator, space: Space, mask: np.ndarray, most_points: float = math.inf) -> Tuned:
    coarse = thinned(coarse_grid(validator.data, space, mask), most_points)
    rough = best_on_grid(validator, mask, coarse)
    fine = space.around(rough.parameters)
    if len(coarse) + len(fine) > most_points:
        return rough
    return best_on_grid(validator, mask, fine)
