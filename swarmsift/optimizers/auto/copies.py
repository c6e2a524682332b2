"""Finds the features that only repeat another: exactly, in another unit, or with other names for the levels."""

import numpy as np

from swarmsift.models.batch import Rows
from swarmsift.models.panel.columns import is_category
from swarmsift.optimizers.constraints import Constraints
from swarmsift.tables.scaling import standardised

_MOST_COMPARED = 3000  # features; among more, only exact copies are found
_SAMPLED_ROWS = 200
_LEAST_CORRELATION = 0.99
# In standard deviations.
_FLOAT_ERROR = 1e-5
_COARSEST_ROUNDING = 0.3  # in a column of fewer values, a step is no rounding


def _signature(block: np.ndarray) -> int:
    if is_category(block):
        block = block[np.argsort(block.argmax(axis=1))]  # the levels in the order in which they first occur
    return hash(block.tobytes())


def _rounding(cells: np.ndarray) -> float:
    """The step to which the column was rounded, as far as its closest values tell."""
    step = np.diff(np.unique(cells)).min(initial=np.inf)
    return step if step <= _COARSEST_ROUNDING else 0.0


def _differ_by_rounding_alone(first: np.ndarray, second: np.ndarray) -> bool:
    """Each is a number's column, then any mark of its gaps. Neighbouring channels of a spectrum differ by more."""
    if not np.array_equal(first[1:], second[1:]):
        return False
    known = ~first[1:].any(axis=0)
    if not known.any():
        return False
    one, other = standardised(np.array([first[0, known], second[0, known]], float))
    slope = one @ other / len(one)
    allowed = 0.75 * (_rounding(one) + _rounding(other))  # half a step each, and some for the slope's own error
    return bool(abs(slope) > _LEAST_CORRELATION and np.abs(other - slope * one).max() <= allowed + _FLOAT_ERROR)


def copies(rows: Rows, limits: Constraints) -> np.ndarray:
    """A mask. Of equals, the one that is forced, cheaper or earlier is the original."""
    by_preference = np.lexsort((limits.costs, ~limits.forced))
    blocks = [rows.matrix[rows.offsets[feature] : rows.offsets[feature + 1]] for feature in by_preference]
    is_copy = np.ones(len(blocks), bool)
    is_copy[np.unique([_signature(block) for block in blocks], return_index=True)[1]] = False
    if len(blocks) <= _MOST_COMPARED:
        step = max(rows.matrix.shape[1] // _SAMPLED_ROWS, 1)
        sampled = standardised(rows.matrix[rows.offsets[by_preference], ::step].astype(float)).astype(np.float32)
        alike = np.abs(sampled @ sampled.T) > _LEAST_CORRELATION * sampled.shape[1]
        for place in np.flatnonzero(np.tril(alike, -1).any(axis=1) & ~is_copy):
            earlier = np.flatnonzero(alike[place, :place] & ~is_copy[:place])
            likest = earlier[np.argsort(-np.abs(sampled[earlier] @ sampled[place]), kind="stable")[:3]]
            is_copy[place] = any(_differ_by_rounding_alone(blocks[other], blocks[place]) for other in likest)
    return is_copy[np.argsort(by_preference)] & ~limits.forced
