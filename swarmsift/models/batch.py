"""What every classifier's cross-validation is given, and what it returns."""

from typing import NamedTuple

import numpy as np

# A candidate's status. The score of a fragile fit hangs on rounding, so another solver may not repeat it.
PENDING, SOUND, FRAGILE, UNCONVERGED = range(4)


class Rows(NamedTuple):
    matrix: np.ndarray  # float32 (columns, rows), scaled
    offsets: np.ndarray  # feature f owns columns offsets[f]:offsets[f + 1]
    variances: np.ndarray  # per column
    labels: np.ndarray  # below n_classes; n_classes itself marks a row that is only predicted
    n_classes: int
    folds: np.ndarray  # the fold that holds a row out, or TRAIN_ONLY
    n_folds: int
    ordered: bool  # a fold trains on earlier folds only


class Batch(NamedTuple):
    masks: np.ndarray  # bool (candidates, features)
    predictions: np.ndarray  # int32 (candidates, rows); -1 where never held out
    margins: np.ndarray  # float32 (candidates, rows); positive when the true class leads
    status: np.ndarray
    ticket: np.ndarray  # the next candidate that no thread has taken
    halt: np.ndarray
