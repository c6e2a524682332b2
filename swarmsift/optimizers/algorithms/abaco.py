"""Advanced binary ant colony: an ant prefers to keep a feature that is unlike the one it stands on."""

import itertools

import numpy as np

from swarmsift.models.batch import Rows
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import ants
from .shared.moves import TINY


def correlations(rows: Rows) -> np.ndarray:
    """(D, D): absolute Pearson correlations, 0 where undefined. A categorical feature is its most even dummy."""
    columns = [start + rows.variances[start:end].argmax() for start, end in itertools.pairwise(rows.offsets)]
    with np.errstate(invalid="ignore", divide="ignore"):
        signed = np.atleast_2d(np.corrcoef(rows.matrix[columns]))
    return np.nan_to_num(np.abs(signed))


def correlation_heuristic(correlation: np.ndarray, beta: float) -> np.ndarray:
    """eta^beta for each edge. From feature i, eta is c_ij for dropping feature j, and 1 - c_ij for keeping it."""
    drop_or_keep = np.stack([correlation, 1 - correlation], axis=2)
    feature_to_node = drop_or_keep.reshape(len(correlation), -1).clip(TINY) ** beta
    return np.repeat(feature_to_node, 2, axis=0)  # the same from both nodes of a feature


def updated_pheromone(
    pheromone: np.ndarray, edges: np.ndarray, fitness: float, params: ants.ColonyParams
) -> np.ndarray:
    """Pheromone evaporates, and one ant lays 1 - its fitness on each of its edges. Overwrites `pheromone`."""
    pheromone *= 1 - params.evaporation
    pheromone.reshape(-1)[edges] += 1 - fitness
    return params.clipped(pheromone)


class Abaco(ants.GraphColony):
    name = "abaco"
    title = "Advanced binary ant colony optimisation (ABACO)"
    citation = "Kashef and Nezamabadi-pour 2015"
    defaults = method_defaults("qpaco")
    params = ants.ColonyParams

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: ants.ColonyParams) -> None:
        heuristic = correlation_heuristic(correlations(search.data.plain_rows), params.beta)
        pheromone = np.full(heuristic.shape, params.least_pheromone)
        for _ in search.iterations():
            tours, masks = ants.walk(params.weights(pheromone, heuristic), search.population, rng)
            fitness = search.evaluate_masks(masks)
            best = fitness.argmin()
            best_edges = ants.edges_of(tours[best, None], masks[best, None])
            pheromone = updated_pheromone(pheromone, best_edges, fitness[best], params)
