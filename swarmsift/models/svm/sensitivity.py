"""How much each feature gives to a trained SVM's margin, summed over the class pairs."""

import numpy as np

from swarmsift.compiled import kernel
from swarmsift.models.batch import Rows
from swarmsift.models.kernels.distances import LINEAR, similarity
from swarmsift.models.kernels.lanes import WIDTH, fetch_add, load, maximum, multiply_add, splat, store


@kernel
def _kernel_losses(
    vectors: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    alphas: np.ndarray,
    gamma: float,
    weights: np.ndarray,
    halt: np.ndarray,
    sums: np.ndarray,
) -> None:
    stride = vectors.shape[1]
    for row in range(len(labels)):
        if fetch_add(halt, 0, 0):
            return
        for other in range(row):
            # Two rows of one class meet in all its duels; two of different classes in one.
            weights[other] = alphas[other, labels[row]] * alphas[row, labels[other]]
            for duel in range(alphas.shape[1] * (labels[other] == labels[row])):
                weights[other] += alphas[other, duel] * alphas[row, duel]
        for block in range(0, row, WIDTH):
            whole, weight = splat(0), load(weights, block)
            for column in range(len(vectors)):
                gap = load(vectors, column * stride + block) - vectors[column, row]
                whole = multiply_add(gap, gap, whole)
            for feature in range(len(offsets) - 1):
                own = splat(0)
                for column in range(offsets[feature], offsets[feature + 1]):
                    gap = load(vectors, column * stride + block) - vectors[column, row]
                    own = multiply_add(gap, gap, own)
                without = similarity(maximum(whole - own, 0), gamma, np.float32(0))
                change = without * similarity(own, gamma, np.float32(1))
                store(sums, feature * WIDTH, multiply_add(change, weight, load(sums, feature * WIDTH)))


def margin_losses(rows: Rows, mask: np.ndarray, coefficients: np.ndarray, gamma: float, halt: np.ndarray) -> np.ndarray:
    """(c'Kc - c'K_(-j)c) / 2 for each feature j in `mask`, the multipliers c held fixed (Guyon et al. 2002)."""
    support, widths, losses = np.flatnonzero(coefficients.any(axis=1)), np.diff(rows.offsets), np.zeros(len(mask))
    labels, alphas, offsets = rows.labels[support], coefficients[support], np.append(0, widths[mask].cumsum())
    vectors = np.zeros((offsets[-1], len(support) + WIDTH), np.float32)
    vectors[:, : len(support)] = rows.matrix[np.repeat(mask, widths)][:, support]
    if gamma == LINEAR:  # then it is half the squared weight
        classes = range(rows.n_classes)
        towards = [vectors[:, np.flatnonzero(labels == own)] @ alphas[labels == own].astype(float) for own in classes]
        squares = sum((towards[a][:, b] + towards[b][:, a]) ** 2 for a in classes for b in range(a))
        losses[mask] = np.add.reduceat(squares, offsets[:-1]) / 2
    else:
        sums, weights = np.zeros((mask.sum(), WIDTH), np.float32), np.zeros(vectors.shape[1], np.float32)
        _kernel_losses(vectors, offsets, labels, alphas, np.float32(gamma), weights, halt, sums)
        losses[mask] = sums.sum(axis=1, dtype=float)
    return losses
