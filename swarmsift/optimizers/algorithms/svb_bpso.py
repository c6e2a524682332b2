"""A binary swarm whose SVM trains on the support vectors only, with a kernel width taken from their distances."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from swarmsift.compiled import kernel
from swarmsift.control import Stop
from swarmsift.models import tuning
from swarmsift.models.batch import Rows
from swarmsift.models.kernels.distances import selected_columns
from swarmsift.models.kernels.lanes import WIDTH, if_less, lane_numbers, load, multiply_add, splat, square_root, total
from swarmsift.models.tuning import Scored
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Scoring, Setup
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import RowSet, split

from . import bpso
from .shared import support_vectors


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
    room: np.ndarray,
    out: np.ndarray,
) -> None:
    """`vectors` is sorted by class, so a row's opponents so far are those before its `class_start`."""
    for candidate in range(len(masks)):
        columns, summed, pairs = room[: selected_columns(masks[candidate], offsets, room)], 0.0, 0
        for row in range(len(class_start)):
            distances = splat(0)
            for block in range(0, class_start[row], WIDTH):
                squared = splat(0)
                for column in columns:
                    gap = load(vectors, column * vectors.shape[1] + block) - vectors[column, row]
                    squared = multiply_add(gap, gap, squared)
                distances = distances + if_less(lane_numbers() + block, class_start[row], square_root(squared), 0)
            summed, pairs = summed + total(distances), pairs + class_start[row]
        out[candidate] = summed / pairs if summed > 0 else 1.0


def gammas(rows: Rows, support: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """1 / (2 sigma^2), sigma being the mean distance between support vectors of different classes."""
    support = support[np.argsort(rows.labels[support], kind="stable")]
    vectors, labels = np.zeros((len(rows.matrix), len(support) + WIDTH), np.float32), rows.labels[support]
    vectors[:, : len(support)], sigmas = rows.matrix[:, support], np.empty(len(masks))
    _mean_distances(
        vectors, rows.offsets, np.searchsorted(labels, labels), masks, np.empty(len(vectors), np.int64), sigmas
    )
    return 1 / (2 * sigmas**2)


def support_vector_scoring(search: SubsetSearch, rng: np.random.Generator, params: Params) -> Scoring:
    data, support = search.data, support_vectors.support_rows(search)
    scored_on = data.single_split(support, np.arange(data.n_rows))
    if params.scored_on == "support_vectors":
        folds = split(RowSet(data.truth[support], support, None), 5, rng)
        if folds.max() > 0:
            scored_on = data.refolded(folds, support)
    validator = search.validator.on("support", scored_on)
    allowed = search.space.parameters["C"]
    c_values = np.unique(np.clip(params.c_values, allowed.low, allowed.high))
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

    def setup(self, params: Params) -> Setup:
        return Setup(tune_reference=support_vectors.tune_on_libsvm_grid)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        swarm = bpso.Swarm(search, rng, params, support_vector_scoring(search, rng, params))
        for _ in search.iterations():
            if params.threshold is not None and 1 - search.best_fitness >= params.threshold:
                raise Stop("threshold")
            swarm.step()
