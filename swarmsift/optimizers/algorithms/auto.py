"""The default search: rank, choose a size without flattering it, correct a little, and stop."""

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.models.space import ANY_GAMMA
from swarmsift.optimizers.auto import size_study
from swarmsift.optimizers.auto.ranking import Ranker, copies
from swarmsift.optimizers.auto.refinement import Refiner
from swarmsift.optimizers.registry import optimizer
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    trees: int = Field(300, ge=3, le=100_000, description="In each round of the ranking; a fold gets a third.")


def _show(search: SubsetSearch, masks: np.ndarray, points: np.ndarray) -> None:
    """Score subsets on the job's folds, for the progress report and the trade-off, if the budget has room."""
    if 4 * len(masks) < search.evaluations_left:
        search.evaluate_masks(masks, tuning.absolute(search.scorer, search.box, masks, points))


@optimizer(
    title="The default search",
    citation="Recursive ranking by extremely randomised trees and SVM margins, with the size chosen in nested folds.",
    defaults={
        "gamma": ANY_GAMMA,
        "scaling": "auto",
        "size_weight": size_study.SIZE_WEIGHT,
        "population": 30,
        "iterations": 6,
    },
    params=Params,
    auto_columns="none",
    chooses_scaling=True,
)
def auto(search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
    repeated, everyone = copies(search.scorer, search.constraints), np.arange(len(search.scorer.truth))
    sizes, names = [search.n_features], list(dict.fromkeys(route.ranker for route in size_study.routes(search)))
    ranker = Ranker(search.scorer, search.constraints, repeated, everyone, params.trees, int(rng.integers(2**62)))
    ranks = ranker.ranks(names)
    if search.spec.select_features:
        sizes = size_study.ladder(search, int((~repeated).sum()))
    _show(search, size_study.leading(search, ranks[names[0]], sizes[::3]), size_study.first_point(search))

    route, rank, size, points = size_study.study(search, ranker, ranks, sizes, rng)
    search.rescale(route.scaling)
    _show(search, size_study.leading(search, rank, list(points)), np.array(list(points.values())))

    refiner, mask = Refiner(search, rng), size_study.leading(search, rank, [size])[0]
    point = refiner.tuned(mask, points[size])
    if search.spec.select_features:
        contenders = np.argsort(np.min([rank, *ranks.values()], axis=0), kind="stable")[: size + search.population]
        corrected = refiner.corrected(mask, point, contenders[~repeated[contenders]])
        if (corrected != mask).any():
            mask, point = corrected, refiner.tuned(corrected, point)
    search.choose(mask, tuning.absolute(search.scorer, search.box, mask[None], point)[0])
