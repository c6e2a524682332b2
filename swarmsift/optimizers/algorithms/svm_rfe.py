"""Recursive elimination by how little an SVM's margin changes when a feature leaves its kernel."""

import numpy as np
from pydantic import Field

from .. import support_vectors
from ..fitness.compiled import kernel
from ..fitness.distances import padded, similarity
from ..fitness.lanes import WIDTH, load, maximum, multiply_add, splat, store
from ..fitness.scorer import Scorer
from ..presets import method_defaults
from ..registry import optimizer
from ..subset_search import SubsetSearch


class Params(support_vectors.EliminationParams):
    refit: bool = Field(True, description="Train again after each round, or rank once.")


@kernel
def _margin_losses(
    vectors: np.ndarray, offsets: np.ndarray, row: int, pair_weights: np.ndarray, gamma: float, sums: np.ndarray
) -> None:
    """Add one row's part of c'Kc - c'K_(-j)c, for each feature j, to that feature's lanes of `sums`."""
    stride = vectors.shape[1]
    for block in range(0, padded(row), WIDTH):
        whole, weight = splat(0), load(pair_weights, block)
        for column in range(len(vectors)):
            gap = load(vectors, column * stride + block) - vectors[column, row]
            whole = multiply_add(gap, gap, whole)
        for feature in range(len(offsets) - 1):
            own = splat(0)
            for column in range(offsets[feature], offsets[feature + 1]):
                gap = load(vectors, column * stride + block) - vectors[column, row]
                own = multiply_add(gap, gap, own)
            change = similarity(maximum(whole - own, 0), gamma, np.float32(0)) * similarity(own, gamma, np.float32(1))
            store(sums, feature * WIDTH, multiply_add(change, weight, load(sums, feature * WIDTH)))


def margin_losses(scorer: Scorer, mask: np.ndarray, coefficients: np.ndarray, gamma: float) -> np.ndarray:
    rows, support = scorer.rows, np.flatnonzero(coefficients.any(axis=1))
    widths, labels, alphas = np.diff(rows.offsets), rows.labels[support], coefficients[support]
    vectors = np.pad(rows.matrix[np.ix_(np.repeat(mask, widths), support)], ((0, 0), (0, WIDTH)))
    offsets, losses = np.append(0, widths[mask].cumsum()), np.zeros(len(mask))
    sums, weights = np.zeros((mask.sum(), WIDTH), np.float32), np.zeros(vectors.shape[1], np.float32)
    for row, own in enumerate(labels):
        # Two rows of one class meet in all its duels; two of different classes in one.
        weights[:row] = np.where(
            labels[:row] == own, alphas[:row] @ alphas[row], alphas[:row, own] * alphas[row, labels[:row]]
        )
        _margin_losses(vectors, offsets, row, weights, np.float32(gamma), sums)
        scorer.control.check()
    losses[mask] = sums.sum(axis=1, dtype=float)
    return losses


@optimizer(
    title="SVM recursive feature elimination (SVM-RFE)",
    citation="Guyon, Weston, Barnhill and Vapnik 2002",
    defaults=method_defaults("svb_bpso", size_weight=0.0),
    params=Params,
    masks_only=True,
    classifiers=support_vectors.SVMS,
)
def svm_rfe(search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
    fitter = support_vectors.fitter(search, "all")

    def merit_within(mask: np.ndarray) -> np.ndarray:
        parameters = search.usual_parameters(mask[None])[0]
        coefficients = fitter.coefficients(mask, parameters)
        if fitter.classifier == "linear_svm":
            return support_vectors.squared_weights(fitter, coefficients)
        return fitter.control.recall(
            margin_losses, fitter, mask, coefficients, parameters[1], key=(fitter.name, "losses", mask)
        )

    once = None if params.refit else merit_within(np.ones(search.n_features, bool))
    support_vectors.eliminate(search, merit_within if once is None else lambda _: once, params)
