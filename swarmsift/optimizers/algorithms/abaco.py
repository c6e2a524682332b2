"""Advanced binary ant colony: an ant prefers to keep a feature that is unlike the one it stands on."""

import itertools

import numpy as np

from swarmsift.models.batch import Rows
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import ants


def _correlations(rows: Rows) -> np.ndarray:
    """Absolute, and 0 where undefined. A categorical feature is represented by its most even category."""
    columns = [start + rows.variances[start:end].argmax() for start, end in itertools.pairwise(rows.offsets)]
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.abs(np.atleast_2d(np.corrcoef(rows.matrix[columns]))))


class Abaco(ants.GraphColony):
    name = "abaco"
    title = "Advanced binary ant colony optimisation (ABACO)"
    citation = "Kashef and Nezamabadi-pour 2015"
    defaults = method_defaults("qpaco")
    params = ants.ColonyParams

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: ants.ColonyParams) -> None:
        alike = _correlations(search.data.rows)
        from_feature = np.stack([alike, 1 - alike], axis=2).reshape(len(alike), -1).clip(ants.FLOOR) ** params.beta
        heuristic = np.repeat(from_feature, 2, axis=0)
        pheromone = np.full(heuristic.shape, params.least_pheromone)
        for _ in search.iterations():
            order, masks = ants.walk(params.weights(pheromone, heuristic), search.population, rng)
            fitness = search.evaluate_masks(masks)
            best = [fitness.argmin()]
            pheromone *= 1 - params.evaporation
            pheromone.reshape(-1)[ants.edges_of(order[best], masks[best])] += 1 - fitness.min()
            pheromone = params.clipped(pheromone)
