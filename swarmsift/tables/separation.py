"""How much of the target each feature explains alone."""

from typing import NamedTuple

import numpy as np


class ClassMoments(NamedTuple):
    """Of the classes that occur."""

    sizes: np.ndarray
    deviations: np.ndarray  # (columns, classes): class mean minus overall mean
    squares: np.ndarray  # (columns, classes): summed squares about the class mean


def class_moments(matrix: np.ndarray, labels: np.ndarray) -> ClassMoments:
    present, sizes = np.unique(labels, return_counts=True)
    means, squares = np.empty((2, len(matrix), len(present)))
    for at, label in enumerate(present):
        members = matrix[:, labels == label]
        means[:, at] = members.mean(axis=1, dtype=float)
        squares[:, at] = members.var(axis=1, dtype=float) * sizes[at]
    return ClassMoments(sizes, means - (means @ sizes / sizes.sum())[:, None], squares)


def per_feature(offsets: np.ndarray, per_column: np.ndarray) -> np.ndarray:
    """Sums over the matrix columns of each feature."""
    return np.add.reduceat(per_column, offsets[:-1])


def linear_f_scores(matrix: np.ndarray, offsets: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The variance that a line through the target explains, over the rest."""
    standardised = (truth - truth.mean()) / (truth.std() or 1)
    explained = (np.einsum("cr,r->c", matrix, standardised) / len(truth)) ** 2
    unexplained = np.maximum(matrix.var(axis=1, dtype=float) - explained, 0)
    return per_feature(offsets, explained) / (per_feature(offsets, unexplained) + 1e-12)


def f_scores(matrix: np.ndarray, offsets: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Summed squared deviations of the class means, over the summed class variances."""
    moments = class_moments(matrix, labels)
    between = (moments.deviations**2).sum(axis=1)
    within = (moments.squares / np.maximum(moments.sizes - 1, 1)).sum(axis=1)
    return per_feature(offsets, between) / (per_feature(offsets, within) + 1e-12)
