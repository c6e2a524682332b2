"""The default search: rank, choose a size without flattering it, correct a little, and stop."""

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.models.svm.model import ANY_GAMMA
from swarmsift.optimizers.auto import size_study
from swarmsift.optimizers.auto.folds import spare_evaluations
from swarmsift.optimizers.auto.ranking import Ranker, exact_copies
from swarmsift.optimizers.auto.refinement import Refiner
from swarmsift.optimizers.auto.size_choice import SIZE_WEIGHT
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.search import Budget
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

_USUAL_EVALUATIONS = 500
_SHOWING_SHARE = 0.25  # of what is left of the budget


class Params(Strict):
    trees: int = Field(300, ge=3, le=100_000, description="In each round of the ranking; a fold gets a third.")


def _show(search: SubsetSearch, masks: np.ndarray, points: np.ndarray) -> None:
    """Score subsets on the job's folds, for the progress report and the trade-off, if the budget has room."""
    if len(masks) <= _SHOWING_SHARE * spare_evaluations(search, search.validator.n_folds):
        search.evaluate_masks(masks, tuning.to_absolute(search.data, search.space, masks, points))


class Auto(Optimizer):
    name = "auto"
    title = "The default search"
    citation = "Recursive ranking by extremely randomised trees and SVM margins, with the size chosen in nested folds."
    defaults = {
        "gamma": list(ANY_GAMMA),
        "scaling": "auto",
        "size_weight": SIZE_WEIGHT,
        "population": 30,
        "iterations": 6,
    }
    params = Params
    auto_columns = "none"
    chooses_scaling = True
    has_kernels = True

    def expected_evaluations(self, budget: Budget) -> float:
        return min(_USUAL_EVALUATIONS, budget.max_evaluations)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        """A budget is only a cap: spending the rest would fit the subset to the folds' noise."""
        selects = search.problem.select_features
        copies = exact_copies(search.data, search.constraints)
        every_row = np.arange(search.data.n_rows)
        ranker = Ranker(search.validator, search.constraints, copies, every_row, params.trees, int(rng.integers(2**62)))
        routes = size_study.affordable_routes(search, ranker)
        criteria = size_study.criteria_of(routes)
        ranks = ranker.ranks(criteria)
        search.charge(fits=ranker.fits(criteria))
        sizes = size_study.ladder(search, int((~copies).sum())) if selects else [search.n_features]
        likeliest_point = search.validator.model.trial_points()[0]
        _show(search, size_study.leading(search, ranks[criteria[0]], sizes[::3]), likeliest_point)

        scaling, rank, size, points = size_study.study(search, ranker, ranks, routes, sizes, rng)
        search.choose_scaling(scaling)
        _show(search, size_study.leading(search, rank, list(points)), np.array(list(points.values())))

        refiner = Refiner(search, rng)
        mask = size_study.leading(search, rank, [size])[0]
        point = refiner.tuned(mask, points[size])
        if selects and not search.validator.model.is_costly:
            best_rank = np.min([rank, *ranks.values()], axis=0)
            contenders = np.argsort(best_rank, kind="stable")[: size + search.population]
            corrected = refiner.corrected(mask, point, contenders[~copies[contenders]])
            if (corrected != mask).any():
                mask = corrected
                point = refiner.tuned(mask, point)
        search.choose(mask, tuning.to_absolute(search.data, search.space, mask[None], point)[0])
