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


def _categories_of(values: np.ndarray, categorical: np.ndarray) -> dict[int, np.ndarray]:
    return {int(feature): _commonest(values[feature]) for feature in np.flatnonzero(categorical)}


@dataclass(frozen=True)
class Encoding:
    """Arrays are (features, rows) going in and (columns, rows) coming out. The columns come in three blocks:

    1. Each number, with its gaps filled, and scaled.
    2. For each number that had gaps in training, 1 where it is missing: a gap can carry the signal.
    3. A 0/1 column for each of a feature's commonest categories, so a rarer, new or missing one is all zeros.
    """

    numeric: np.ndarray  # the features of the first block
    steps: list[Step]
    with_gaps: np.ndarray  # those of the second
    categories: dict[int, np.ndarray]  # the codes that get a column, by feature

    @classmethod
    def learn(
        cls, values: np.ndarray, categorical: np.ndarray, scaling: str, *, marks_gaps: bool = True
    ) -> tuple[Self, np.ndarray]:
        """Returns the encoding and the float32 matrix of the training rows."""
        numeric = np.flatnonzero(~categorical)
        numbers = values[numeric]
        with_gaps = numeric[np.isnan(numbers).any(axis=1) & marks_gaps]
        steps = learn_and_apply(numbers, scaling) if len(numeric) else []
        encoding = cls(numeric, steps, with_gaps, _categories_of(values, categorical))
        return encoding, encoding._assemble(values, numbers, np.float32)

    @cached_property
    def owners(self) -> np.ndarray:
        """The feature of each column."""
        one_hot = [np.full(len(codes), feature) for feature, codes in self.categories.items()]
        return np.concatenate([self.numeric, self.with_gaps, *one_hot])

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The float64 matrix of other rows."""
        numbers = values[self.numeric]
        for step in self.steps:
            step.apply(numbers)
        return self._assemble(values, numbers, np.float64)

    def by_feature(self, matrix: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a search: the matrix sorted so that feature f owns the columns offsets[f]:offsets[f + 1], and those.

        `features` numbers the rows of the values, giving one number to those that are kept or dropped together.
        """
        owners = features[self.owners]
        if (np.diff(owners) < 0).any():
            matrix = matrix[np.argsort(owners, kind="stable")]
        return matrix, np.append(0, np.bincount(owners).cumsum())

    def _assemble(self, values: np.ndarray, numbers: np.ndarray, dtype: type) -> np.ndarray:
        one_hot = [values[feature] == codes[:, None] for feature, codes in self.categories.items()]
        return np.concatenate([numbers, np.isnan(values[self.with_gaps]), *one_hot], dtype=dtype)


class RawEncoding(Encoding):
    """For a model that takes gaps and categories itself. Each feature is one float64 column, in the table's order.

    A number stays as it is. A category becomes its place among the feature's commonest, or else NaN.
    """

    @classmethod
    def of(cls, values: np.ndarray, categorical: np.ndarray) -> tuple[Self, np.ndarray]:
        """Returns the encoding and the matrix of the training rows."""
        encoding = cls(np.flatnonzero(~categorical), [], np.empty(0, np.int64), _categories_of(values, categorical))
        return encoding, encoding.apply(values)

    @cached_property
    def owners(self) -> np.ndarray:
        return np.arange(len(self.numeric) + len(self.categories))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Without categories, this is `values` itself."""
        matrix = values.copy() if self.categories else values
        for feature, codes in self.categories.items():
            matrix[feature] = np.where(np.isin(values[feature], codes), np.searchsorted(codes, values[feature]), np.nan)
        return matrix
