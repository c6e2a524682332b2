"""The target as a few centred numbers for each row, so that one squared error serves classes and numbers.

For classes that error is the Brier score, a proper loss. Guessing has an error of 1.
"""

from typing import NamedTuple, Self

import numpy as np

from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.lanes import WIDTH
from swarmsift.tables.tasks import FEWEST_ROWS_OF_FULL_WEIGHT

MOST_OUTPUTS = WIDTH - 1  # the boosted trees keep a row's outputs and its weight in one vector


class Targets(NamedTuple):
    values: np.ndarray  # float32 (rows, outputs)
    mean: np.ndarray
    mixing: np.ndarray  # turns centred class indicators, or the standardised number, into the outputs

    @classmethod
    def of(cls, data: FoldedRows, balances_classes: bool) -> Self:
        weights = data.rows.weights
        plain = data.rows.targets[:, None] if data.is_regression else np.eye(data.rows.n_classes)[data.truth]
        mean = np.average(plain, axis=0, weights=weights)
        mixing = np.eye(len(mean))
        if len(mean) == 2:
            mixing = mixing[:, 1:]
        elif balances_classes:
            mixing /= np.sqrt(np.maximum(mean, FEWEST_ROWS_OF_FULL_WEIGHT / data.n_rows))
        if mixing.shape[1] > MOST_OUTPUTS:  # a random projection keeps squared errors, on average
            mixing = mixing @ np.linalg.qr(np.random.default_rng(0).normal(size=(len(mean), MOST_OUTPUTS)))[0]
        variance = np.average(np.square((plain - mean) @ mixing).sum(axis=1), weights=weights)
        mixing = mixing / np.sqrt(variance or 1)
        return cls(((plain - mean) @ mixing).astype(np.float32), mean, mixing)

    def from_estimates(self, estimates: np.ndarray) -> np.ndarray:
        """A model's probabilities, or its standardised numbers, as outputs."""
        return (estimates - self.mean) @ self.mixing

    def errors(self, outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each row's squared error. `outputs` is (..., rows, outputs)."""
        return np.square(outputs - self.values[rows]).sum(axis=-1)
