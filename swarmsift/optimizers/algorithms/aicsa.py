"""Clonal selection as a filter: a subset's affinity is how far apart it puts the classes.

Only the kind of affinity is the paper's. The rules and their constants are reconstructed from generic clonal
selection.
"""

import numpy as np
from pydantic import Field

from swarmsift.models.batch import SOUND
from swarmsift.models.tuning import Scored
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Scoring
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict
from swarmsift.tables.separation import class_moments, per_feature

from .shared.moves import TINY, best_first, keep_better

_MOST_MUTATION = 0.5  # at this rate a clone is already a random mask


class Params(Strict):
    cloned_share: float = Field(0.5, gt=0, le=1)
    renewed_share: float = Field(0.1, ge=0, le=1, description="The worst are drawn anew each iteration.")


def affinity_scoring(search: SubsetSearch) -> Scoring:
    """Affinity is the between-class over the within-class sum of squares, times sqrt(S / D). It trains no model."""
    rows = search.data.plain_rows
    moments = class_moments(rows.matrix, rows.labels)
    between = per_feature(rows.offsets, moments.deviations**2 @ moments.sizes)
    within = per_feature(rows.offsets, moments.squares.sum(axis=1))

    def score(masks: np.ndarray, parameters: np.ndarray) -> Scored:
        separation = masks @ between / (masks @ within + TINY)
        affinity = separation * np.sqrt(masks.mean(axis=1))
        return Scored(parameters, affinity, np.full(len(masks), SOUND))

    return Scoring(score, fits=0, on_job_folds=False)


def clone_counts(population: int, cloned_share: float) -> np.ndarray:
    """For each antibody that is cloned, best first: rank i gets N / 2i clones, rounded up."""
    n_cloned = max(int(cloned_share * population), 1)
    ranks = np.arange(1, n_cloned + 1)
    return np.ceil(population / (2 * ranks)).astype(int)


def mutation_rates(fitness: np.ndarray, progress: float, n_features: int) -> np.ndarray:
    """Each antibody's chance of flipping a bit: 1 / D for the best, and early on up to 3 / D for the worst.

    `fitness` is sorted, best first.
    """
    spread = fitness[-1] - fitness[0]
    weakness = (fitness - fitness[0]) / spread if spread else np.zeros(len(fitness))
    expected_flips = 1 + 2 * weakness * (1 - progress)
    return np.minimum(expected_flips / n_features, _MOST_MUTATION)


class Aicsa(Optimizer):
    name = "aicsa"
    title = "Artificial immune clonal selection (AICSA)"
    citation = "Zhang et al. 2009"
    defaults = method_defaults("svb_bpso", fitness="affinity")
    owns_its_fitness = True
    params = Params
    masks_only = True
    needs_classes = "it measures how far apart the classes lie"

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        scoring = affinity_scoring(search) if search.problem.fitness == "affinity" else None
        counts = clone_counts(search.population, params.cloned_share)
        n_cloned = len(counts)
        parents = np.repeat(np.arange(n_cloned), counts)  # of each clone
        first_clones = counts.cumsum() - counts  # of each parent
        n_renewed = int(params.renewed_share * search.population)

        antibodies = search.random_masks(rng)
        fitness = search.evaluate_masks(antibodies, scoring=scoring)
        for t, last in search.iterations():
            order = best_first(fitness)
            antibodies = antibodies[order]
            fitness = fitness[order]

            rates = mutation_rates(fitness, t / last, search.n_features)
            flips = rng.random((len(parents), search.n_features)) < rates[parents, None]
            clones = antibodies[parents] ^ flips
            clone_fitness = search.evaluate_masks(clones, scoring=scoring)

            by_parent_then_fitness = np.lexsort((clone_fitness, parents))
            best_clones = by_parent_then_fitness[first_clones]
            keep_better(antibodies[:n_cloned], fitness[:n_cloned], clones[best_clones], clone_fitness[best_clones])

            if n_renewed:
                antibodies[-n_renewed:] = search.random_masks(rng, n_renewed)
                fitness[-n_renewed:] = search.evaluate_masks(antibodies[-n_renewed:], scoring=scoring)
