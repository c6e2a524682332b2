"""Counts predicted labels by class."""

import numpy as np

from swarmsift.compiled import kernel


@kernel
def tally(truth: np.ndarray, labels: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Adds to `out`, of shape (3, cases, classes). A single row of `labels` or `weights` serves every case."""
    for case in range(out.shape[1]):
        own_labels = labels[min(case, len(labels) - 1)]
        own_weights = weights[min(case, len(weights) - 1)]
        for row in range(len(truth)):
            label, weight = own_labels[row], own_weights[row]
            out[0, case, label] += weight * (label == truth[row])
            out[1, case, label] += weight
            out[2, case, truth[row]] += weight
