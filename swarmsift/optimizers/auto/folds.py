"""The default search's own folds, and how many cross-validations on them the budget still allows."""

import numpy as np

from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import TRAIN_ONLY, split

FOLDS = 5
MOST_REPEATS = 3


def repeated_folds(search: SubsetSearch, rows: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Fewer rows get more repeats. Folds in order of time cannot be drawn anew, only joined."""
    own = search.data.rows
    if own.ordered:
        joined = own.folds * min(FOLDS, own.n_folds) // own.n_folds
        return [np.where(own.folds < 0, TRAIN_ONLY, joined)[rows]]
    repeats = MOST_REPEATS if len(rows) <= 200 else 2 if len(rows) <= 1000 else 1
    if search.validator.model.is_costly:
        repeats = 1
    return [split(search.problem.rows[rows], FOLDS, rng) for _ in range(repeats)]


def spare_evaluations(search: SubsetSearch, n_folds: int = FOLDS, other_fits: int = 0) -> float:
    """Those that are left once the winner's own, and `other_fits`, are set aside."""
    spare_fits = search.fits_left - other_fits - search.validator.n_folds
    return min(search.evaluations_left - 1, spare_fits / n_folds)
