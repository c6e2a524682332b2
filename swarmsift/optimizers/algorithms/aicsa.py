"""Clonal selection as a filter: a subset's affinity is how far apart it puts the classes."""

import numpy as np
from pydantic import Field

from swarmsift.models.batch import SOUND
from swarmsift.optimizers.algorithms.shared.moves import keep_better
from swarmsift.optimizers.ledger import Judge, Verdicts
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.registry import optimizer
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict
from swarmsift.tables.separation import class_moments, per_feature


class Params(Strict):
    cloned_share: float = Field(0.5, gt=0, le=1)
    renewed_share: float = Field(0.1, ge=0, le=1, description="The worst are drawn anew each iteration.")


def affinity_judge(search: SubsetSearch) -> Judge:
    rows = search.scorer.rows
    sizes, offsets, squares = class_moments(rows.matrix, rows.labels)
    between, within = per_feature(rows, offsets**2 @ sizes), per_feature(rows, squares.sum(axis=1))

    def judge(masks: np.ndarray, parameters: np.ndarray) -> Verdicts:
        affinity = masks @ between / (masks @ within + 1e-12) * np.sqrt(masks.mean(axis=1))
        return Verdicts(parameters, affinity, np.full(len(masks), SOUND))

    return judge


@optimizer(
    title="Artificial immune clonal selection (AICSA)",
    citation="Zhang et al. 2009",
    defaults=method_defaults("svb_bpso", fitness="affinity"),
    params=Params,
    masks_only=True,
)
def aicsa(search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
    search.scores_off_the_folds = search.spec.fitness == "affinity"
    judge, size = affinity_judge(search) if search.scores_off_the_folds else None, search.population
    copies = np.ceil(size / (2 * np.arange(1, max(int(params.cloned_share * size), 1) + 1))).astype(int)
    ranks, renewed = np.repeat(np.arange(len(copies)), copies), int(params.renewed_share * size)
    cells = search.random_masks(rng)
    fitness = search.evaluate_masks(cells, judge=judge)
    for t, last in search.iterations():
        order = np.argsort(fitness, kind="stable")
        cells, fitness = cells[order], fitness[order]
        weakness = (fitness[ranks] - fitness[0]) / (fitness[-1] - fitness[0] or 1)
        rate = np.minimum((1 + 2 * weakness * (1 - t / last)) / search.n_features, 0.5)
        clones = cells[ranks] ^ (rng.random((len(ranks), search.n_features)) < rate[:, None])
        scores = search.evaluate_masks(clones, judge=judge)
        best = np.lexsort((scores, ranks))[copies.cumsum() - copies]
        keep_better(cells[: len(copies)], fitness[: len(copies)], clones[best], scores[best])
        if renewed:
            cells[-renewed:] = search.random_masks(rng, renewed)
            fitness[-renewed:] = search.evaluate_masks(cells[-renewed:], judge=judge)
