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
from swarmsift.optimizers.ledger import Judge, Verdicts
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.registry import optimizer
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


def support_vector_judge(search: SubsetSearch, rng: np.random.Generator, params: Params) -> Judge:
    support, everyone = support_vectors.support_rows(search), np.arange(len(search.scorer.truth))
    scorer = search.scorer.trained_on("support", support, everyone)
    if params.scored_on == "support_vectors":
        folds = split(RowSet(search.scorer.truth[support], support, None), 5, rng)
        if folds.max() > 0:
            scorer = search.scorer.refolded("support", folds, support)
    c_values = np.unique(np.clip(params.c_values, search.box.low[0], search.box.high[0]))

    def judge(masks: np.ndarray, _: np.ndarray) -> Verdicts:
        grids = np.stack(np.broadcast_arrays(c_values, gammas(search.scorer.rows, support, masks)[:, None]), axis=2)
        return tuning.best_for_each(scorer, masks, search.box.clip(grids))

    return judge


@optimizer(
    title="Support vector based binary PSO (SVB-BPSO)",
    citation="Xia, Wen and Zhang 2014, A Support Vector Based Binary Particle Swarm Optimization "
    "Feature Selection Algorithm",
    defaults=method_defaults("svb_bpso"),
    params=Params,
    masks_only=True,
    classifiers=support_vectors.SVMS,
)
def svb_bpso(search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
    search.scores_off_the_folds = True
    swarm = bpso.Swarm(search, rng, params, support_vector_judge(search, rng, params))
    for _ in search.iterations():
        if params.threshold is not None and 1 - search.best_fitness >= params.threshold:
            raise Stop("threshold")
        swarm.step()
