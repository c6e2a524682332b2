"""How far apart the classes lie in each feature alone."""

from typing import NamedTuple

import numpy as np

from swarmsift.models.batch import Rows


class ClassMoments(NamedTuple):
    """Of the classes that occur."""

    sizes: np.ndarray
    offsets: np.ndarray  # (columns, classes): class mean minus overall mean
    squares: np.ndarray  # (columns, classes): summed squares about the class mean


def class_moments(matrix: np.ndarray, labels: np.ndarray) -> ClassMoments:
    present, sizes = np.unique(labels, return_counts=True)
    means, squares = np.empty((2, len(matrix), len(present)))
    for at, label in enumerate(present):
        members = matrix[:, labels == label]
        means[:, at] = members.mean(axis=1, dtype=float)
        squares[:, at] = members.var(axis=1, dtype=float) * sizes[at]
    return ClassMoments(sizes, means - (means @ sizes / sizes.sum())[:, None], squares)


def per_feature(rows: Rows, per_column: np.ndarray) -> np.ndarray:
    return np.add.reduceat(per_column, rows.offsets[:-1])


def f_scores(rows: Rows, among: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Summed squared offsets of the class means, over the summed class variances."""
    sizes, offsets, squares = class_moments(rows.matrix[:, among], rows.labels[among])
    within = (squares / np.maximum(sizes - 1, 1)).sum(axis=1)
    return per_feature(rows, (offsets**2).sum(axis=1)) / (per_feature(rows, within) + 1e-12)
