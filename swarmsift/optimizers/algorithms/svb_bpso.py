"""A binary swarm whose SVM trains on the support vectors only, with a kernel width taken from their distances."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from swarmsift.compiled import kernel
from swarmsift.control import Stop
from swarmsift.models import tuning
from swarmsift.models.batch import Rows
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.distances import selected_columns
from swarmsift.models.kernels.lanes import (
    WIDTH,
    first_lanes,
    load,
    multiply_add,
    splat,
    square_root,
    total,
)
from swarmsift.models.tuning import Scored
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Scoring
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import RowSet, split

from . import bpso
from .shared import support_vectors

_SUPPORT_FOLDS = 5  # as many as the paper tunes with


# The paper searches C alone. The values that it tries are chosen here.
class Params(bpso.Params):
    c_values: list[Annotated[float, Field(ge=1e-6, le=1e9)]] = Field([1, 10, 100, 1000], min_length=1, max_length=50)
    scored_on: Literal["all_rows", "support_vectors"] = Field(
        "all_rows", description="All training rows, or 5 folds within the support vectors."
    )
    threshold: float | None = Field(None, description="Stop when the paper's Fit, which is 1 - fitness, reaches this.")


@kernel
def _mean_distances(
    vectors: np.ndarray,
    offsets: np.ndarray,
    class_start: np.ndarray,
    masks: np.ndarray,
    column_buffer: np.ndarray,
    means: np.ndarray,
) -> None:
    """Fills `means` with each mask's mean distance between vectors of different classes, or 1 if that is 0.

    `vectors` is (columns, rows), sorted by class. Pairing each row with those before its `class_start` therefore
    counts every pair once. They are taken WIDTH at a time.
    """
    for candidate in range(len(masks)):
        n_columns = selected_columns(masks[candidate], offsets, column_buffer)
        columns = column_buffer[:n_columns]
        summed = 0.0
        n_pairs = 0
        for row in range(len(class_start)):
            distances = splat(0)
            for block in range(0, class_start[row], WIDTH):
                squared = splat(0)
                for column in columns:
                    gap = load(vectors, column * vectors.shape[1] + block) - vectors[column, row]
                    squared = multiply_add(gap, gap, squared)
                distances = distances + first_lanes(square_root(squared), class_start[row] - block, 0)
            summed += total(distances)
            n_pairs += class_start[row]
        means[candidate] = summed / n_pairs if summed > 0 else 1.0


def gammas(rows: Rows, support: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """For each mask 1 / (2 sigma^2), sigma being the mean distance between support vectors of different classes."""
    by_class = support[np.argsort(rows.labels[support], kind="stable")]
    labels = rows.labels[by_class]
    class_start = np.searchsorted(labels, labels)
    n_columns = len(rows.matrix)
    vectors = np.zeros((n_columns, len(support) + WIDTH), np.float32)  # padded, as the last block may overhang
    vectors[:, : len(support)] = rows.matrix[:, by_class]
    sigmas = np.empty(len(masks))
    _mean_distances(vectors, rows.offsets, class_start, masks, np.empty(n_columns, np.int64), sigmas)
    return 1 / (2 * sigmas**2)


def _scored_rows(data: FoldedRows, support: np.ndarray, rng: np.random.Generator, params: Params) -> FoldedRows:
    """Folds that train on support vectors alone. They score every row, or held-out support vectors if asked."""
    if params.scored_on == "support_vectors":
        folds = split(RowSet(data.truth[support], support, None), _SUPPORT_FOLDS, rng)
        if folds.max() > 0:  # there are enough for two folds
            return data.refolded(folds, support)
    return data.single_split(support, np.arange(data.n_rows))


def support_vector_scoring(search: SubsetSearch, rng: np.random.Generator, params: Params) -> Scoring:
    """A mask gets its best score over the values of C, at its own gamma, from SVMs trained on the support vectors."""
    data = search.data
    support = support_vectors.support_rows(search)
    validator = search.validator.on("support", _scored_rows(data, support, rng, params))
    c_range = search.space.parameters["C"]
    c_values = np.unique(np.clip(params.c_values, c_range.low, c_range.high))
    c_values = tuning.thinned(c_values, search.fits_left / validator.n_folds)

    def score(masks: np.ndarray, _: np.ndarray) -> Scored:
        own_gammas = gammas(data.rows, support, masks)
        grids = np.stack([search.space.points(len(masks), C=C, gamma=own_gammas) for C in c_values], axis=1)
        return tuning.best_for_each(validator, masks, search.space.clip(grids))

    return Scoring(score, fits=len(c_values) * validator.n_folds, on_job_folds=False)


class SvbBpso(support_vectors.SupportVectorMethod):
    name = "svb_bpso"
    title = "Support vector based binary PSO (SVB-BPSO)"
    citation = (
        "Xia, Wen and Zhang 2014, A Support Vector Based Binary Particle Swarm Optimization Feature Selection Algorithm"
    )
    defaults = method_defaults("svb_bpso")
    params = Params
    has_kernels = True
    needs_classes = "it takes the kernel's width from the distances between classes"

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        scoring = support_vector_scoring(search, rng, params)
        swarm = bpso.Swarm(search, rng, params, scoring)
        for _ in search.iterations():
            if params.threshold is not None and 1 - search.best_fitness >= params.threshold:
                raise Stop("threshold")
            swarm.step()
