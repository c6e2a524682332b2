"""Clonal selection as a filter: a subset's affinity is how far apart it puts the classes."""

import numpy as np
from pydantic import Field

from swarmsift.models.batch import SOUND
from swarmsift.models.tuning import Scored
from swarmsift.optimizers.algorithms.shared.moves import keep_better
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Scoring
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict
from swarmsift.tables.separation import class_moments, per_feature


class Params(Strict):
    cloned_share: float = Field(0.5, gt=0, le=1)
    renewed_share: float = Field(0.1, ge=0, le=1, description="The worst are drawn anew each iteration.")


def affinity_scoring(search: SubsetSearch) -> Scoring:
    rows = search.data.rows
    moments = class_moments(rows.matrix, rows.labels)
    between = per_feature(rows.offsets, moments.deviations**2 @ moments.sizes)
    within = per_feature(rows.offsets, moments.squares.sum(axis=1))

    def score(masks: np.ndarray, parameters: np.ndarray) -> Scored:
        affinity = masks @ between / (masks @ within + 1e-12) * np.sqrt(masks.mean(axis=1))
        return Scored(parameters, affinity, np.full(len(masks), SOUND))

    return Scoring(score, fits=0, on_job_folds=False)


class Aicsa(Optimizer):
    name = "aicsa"
    title = "Artificial immune clonal selection (AICSA)"
    citation = "Zhang et al. 2009"
    defaults = method_defaults("svb_bpso", fitness="affinity")
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        scoring = affinity_scoring(search) if search.problem.fitness == "affinity" else None
        size = search.population
        copies = np.ceil(size / (2 * np.arange(1, max(int(params.cloned_share * size), 1) + 1))).astype(int)
        ranks, renewed = np.repeat(np.arange(len(copies)), copies), int(params.renewed_share * size)
        cells = search.random_masks(rng)
        fitness = search.evaluate_masks(cells, scoring=scoring)
        for t, last in search.iterations():
            order = np.argsort(fitness, kind="stable")
            cells, fitness = cells[order], fitness[order]
            weakness = (fitness[ranks] - fitness[0]) / (fitness[-1] - fitness[0] or 1)
            rate = np.minimum((1 + 2 * weakness * (1 - t / last)) / search.n_features, 0.5)
            clones = cells[ranks] ^ (rng.random((len(ranks), search.n_features)) < rate[:, None])
            scores = search.evaluate_masks(clones, scoring=scoring)
            best = np.lexsort((scores, ranks))[copies.cumsum() - copies]
            keep_better(cells[: len(copies)], fitness[: len(copies)], clones[best], scores[best])
            if renewed:
                cells[-renewed:] = search.random_masks(rng, renewed)
                fitness[-renewed:] = search.evaluate_masks(cells[-renewed:], scoring=scoring)
