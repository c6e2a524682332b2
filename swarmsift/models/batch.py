"""What a model's cross-validation is given and fills in, as plain arrays that compiled code can take."""

from typing import NamedTuple, Self

import numpy as np

# A candidate's status. The score of a fragile fit hangs on rounding, so another solver may not repeat it.
PENDING, SOUND, FRAGILE, UNCONVERGED = range(4)


class Rows(NamedTuple):
    matrix: np.ndarray  # (columns, rows), encoded: float32, or float64 for a model that takes raw cells
    offsets: np.ndarray  # feature f owns columns offsets[f]:offsets[f + 1]
    variances: np.ndarray  # per column
    labels: np.ndarray  # below n_classes; n_classes itself marks a row that is only predicted
    n_classes: int  # 1 in regression
    folds: np.ndarray  # the fold that holds a row out, or TRAIN_ONLY
    n_folds: int
    ordered: bool  # a fold trains on earlier folds only
    targets: np.ndarray  # in regression, the standardised target; otherwise empty
    weights: np.ndarray  # of the rows: positive, and about 1


class Batch(NamedTuple):
    """A model fills in the held-out rows of `outputs` if that has any width, and else of `predictions`."""

    masks: np.ndarray  # bool (candidates, features)
    predictions: np.ndarray  # int32 (candidates, rows): labels; -1 where never held out
    outputs: np.ndarray  # float32 (candidates, rows, outputs): the predictor's scores, or the standardised target
    status: np.ndarray
    ticket: np.ndarray  # the next candidate that no thread has taken
    halt: np.ndarray  # not 0 once the work must stop

    @classmethod
    def pending(cls, masks: np.ndarray, n_rows: int, halt: np.ndarray, n_outputs: int = 0) -> Self:
        shape = len(masks), n_rows
        return cls(
            masks=np.array(masks, bool, order="C"),
            predictions=np.full(shape, -1, np.int32),
            outputs=np.zeros((*shape, n_outputs), np.float32),
            status=np.full(len(masks), PENDING, np.int8),
            ticket=np.zeros(1, np.int64),
            halt=halt,
        )

    def part(self, some: slice) -> "Batch":
        """A view of some candidates, to be read."""
        filled = self.predictions[some], self.outputs[some], self.status[some]
        return Batch(self.masks[some], *filled, self.ticket, self.halt)
