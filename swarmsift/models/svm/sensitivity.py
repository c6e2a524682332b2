"""How much each feature gives to a trained SVM's margin, summed over the class pairs.

Throughout, `vectors` is the support vectors as (columns, vectors + padding), feature f owns the columns
`offsets[f]:offsets[f + 1]`, and `alphas` is the signed multipliers as (vectors, opposing class). A regression
has one class, which opposes itself.
"""

import numpy as np

from swarmsift.compiled import inline, kernel
from swarmsift.models.batch import Rows
from swarmsift.models.kernels.distances import LINEAR, similarity
from swarmsift.models.kernels.lanes import WIDTH, Lanes, load, maximum, multiply_add, splat, store
from swarmsift.models.kernels.signals import is_halted


@inline
def _multiplier_products(labels: np.ndarray, alphas: np.ndarray, row: int, out: np.ndarray) -> None:
    """For each earlier vector, its multiplier times that of `row`, summed over the class pairs that hold both."""
    for other in range(row):
        if labels[other] != labels[row]:
            out[other] = alphas[other, labels[row]] * alphas[row, labels[other]]
        else:
            out[other] = 0
            for opposing in range(alphas.shape[1]):
                out[other] += alphas[other, opposing] * alphas[row, opposing]


@inline
def _squared_distances(vectors: np.ndarray, block: int, row: int, first: int, stop: int) -> Lanes:
    """From a block of vectors to one vector, over the columns `first` up to `stop`."""
    total = splat(0)
    for column in range(first, stop):
        difference = load(vectors, column * vectors.shape[1] + block) - vectors[column, row]
        total = multiply_add(difference, difference, total)
    return total


@kernel
def _rbf_losses(
    vectors: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    alphas: np.ndarray,
    gamma: float,
    products: np.ndarray,
    halt: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each feature's loss to its lanes of `sums` (features, WIDTH). `products` is scratch, and starts at zero."""
    for row in range(len(labels)):
        if is_halted(halt):
            return
        _multiplier_products(labels, alphas, row, products)
        for block in range(0, row, WIDTH):
            weights = load(products, block)
            whole = _squared_distances(vectors, block, row, 0, len(vectors))
            for feature in range(len(offsets) - 1):
                own = _squared_distances(vectors, block, row, offsets[feature], offsets[feature + 1])
                # The kernel is a product over features, so K - K_without = K_without * (K_own - 1).
                without = similarity(maximum(whole - own, 0), gamma, np.float32(0))
                change = without * similarity(own, gamma, np.float32(1))
                store(sums, feature * WIDTH, multiply_add(change, weights, load(sums, feature * WIDTH)))


def _linear_losses(vectors: np.ndarray, offsets: np.ndarray, labels: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Half the squared weights of each feature's columns."""
    classes = range(alphas.shape[1])
    # parts[a][:, b] is what the vectors of class a add to the weights of its pair with class b.
    parts = [vectors[:, np.flatnonzero(labels == own)] @ alphas[labels == own].astype(float) for own in classes]
    if len(classes) == 1:
        squared_weights = parts[0][:, 0] ** 2
    else:
        squared_weights = sum((parts[a][:, b] + parts[b][:, a]) ** 2 for a in classes for b in range(a))
    return np.add.reduceat(squared_weights, offsets[:-1]) / 2


def margin_losses(rows: Rows, mask: np.ndarray, coefficients: np.ndarray, gamma: float, halt: np.ndarray) -> np.ndarray:
    """(c'Kc - c'K_(-j)c) / 2 for each feature j, the multipliers c held fixed (Guyon et al. 2002).

    `coefficients` is (rows, opposing class). Features outside `mask` get zero.
    """
    support = np.flatnonzero(coefficients.any(axis=1))
    labels = rows.labels[support]
    alphas = coefficients[support]
    widths = np.diff(rows.offsets)
    offsets = np.append(0, widths[mask].cumsum())
    vectors = np.zeros((offsets[-1], len(support) + WIDTH), np.float32)
    vectors[:, : len(support)] = rows.matrix[np.repeat(mask, widths)][:, support]

    losses = np.zeros(len(mask))
    if gamma == LINEAR:
        losses[mask] = _linear_losses(vectors, offsets, labels, alphas)
    else:
        sums = np.zeros((mask.sum(), WIDTH), np.float32)
        products = np.zeros(vectors.shape[1], np.float32)
        _rbf_losses(vectors, offsets, labels, alphas, np.float32(gamma), products, halt, sums)
        losses[mask] = sums.sum(axis=1, dtype=float)
    return losses
