"""Turns features into the matrix that a model sees. Searches, held-out rows and predictions all use this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .scaling import Step, learn_and_apply

MOST_CATEGORIES = 100


def _commonest(codes: np.ndarray) -> np.ndarray:
    found, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if not len(found):
        return np.zeros(1)
    return np.sort(found[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])


@dataclass(frozen=True)
class Encoding:
    """A number becomes one scaled column. Each of a feature's commonest categories becomes a 0/1 column, so a
    rarer, new or missing one is all zeros. Arrays are (features, rows) going in and (columns, rows) coming out."""

    categorical: np.ndarray  # for each feature
    categories: dict[int, np.ndarray]  # the codes that get a column, by feature
    steps: list[Step]  # for the numeric features

    @classmethod
    def learn(cls, values: np.ndarray, categorical: np.ndarray, scaling: str) -> tuple[Self, np.ndarray]:
        """Returns the encoding and the float32 matrix of the training rows."""
        categories = {int(feature): _commonest(values[feature]) for feature in np.flatnonzero(categorical)}
        numbers = values[~categorical]
        encoding = cls(categorical, categories, learn_and_apply(numbers, scaling) if len(numbers) else [])
        return encoding, encoding._assemble(values, numbers, np.float32)

    @cached_property
    def offsets(self) -> np.ndarray:
        """Feature f owns the columns offsets[f]:offsets[f + 1]."""
        widths = np.ones(len(self.categorical), np.int64)
        widths[self.categorical] = [len(codes) for codes in self.categories.values()]
        return np.append(0, widths.cumsum())

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The float64 matrix of other rows."""
        numbers = values[~self.categorical]
        for step in self.steps:
            step.apply(numbers)
        return self._assemble(values, numbers, np.float64)

    def _assemble(self, values: np.ndarray, numbers: np.ndarray, dtype: type) -> np.ndarray:
        offsets = self.offsets
        matrix = np.empty((offsets[-1], values.shape[1]), dtype)
        matrix[offsets[:-1][~self.categorical]] = numbers
        for feature, codes in self.categories.items():
            matrix[offsets[feature] : offsets[feature + 1]] = values[feature] == codes[:, None]
        return matrix
