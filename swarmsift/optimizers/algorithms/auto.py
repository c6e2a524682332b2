"""The default search: rank and size by a proper loss on held-out rows, tune the model, and stop."""

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.models.climbing import Climb
from swarmsift.models.pipeline import one_blas_thread
from swarmsift.models.svm.model import ANY_GAMMA
from swarmsift.optimizers.auto.size_choice import SIZE_WEIGHT
from swarmsift.optimizers.auto.size_study import SizeStudy, spare_evaluations
from swarmsift.optimizers.auto.swaps import swapped
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.ladder import cheaper, leading
from swarmsift.optimizers.search import Budget
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

_USUAL_EVALUATIONS = 300  # as much work as this many, with the ranking
_FOLD_SHARE_OF_TREES = 1 / 3


class Params(Strict):
    trees: int = Field(300, ge=3, le=100_000, description="In each round of the forest's ranking; a fold gets a third.")


def _spare(search: SubsetSearch) -> float:
    return spare_evaluations(search, search.validator.n_folds)


def _show(search: SubsetSearch, masks: np.ndarray, relative: np.ndarray) -> None:
    """Score subsets on the job's folds, for the progress report and the trade-off, if the budget has room."""
    if len(masks) < _spare(search):
        search.evaluate_masks(masks, tuning.to_absolute(search.data, search.space, masks, relative))


def _tuned(search: SubsetSearch, mask: np.ndarray) -> np.ndarray:
    """Moves the search to the best scaling, and returns the relative parameters."""
    climb = Climb(search.problem.validator_under, search.problem.scalings, search.space, mask)
    climb.run(_spare(search))
    search.charge(evaluations=climb.n_tried)
    search.choose_scaling(climb.best.scaling)
    return np.array(climb.best.relative)


def _is_held_down(search: SubsetSearch, mask: np.ndarray) -> bool:
    """Whether a limit forbids one more feature."""
    limits = search.constraints
    if mask.all():
        return False
    return bool(mask.sum() == limits.most or limits.costs @ mask + limits.costs[~mask].max() > limits.max_cost)


class Auto(Optimizer):
    name = "auto"
    title = "The default search"
    citation = "Recursive elimination by a linear model, a kernel and trees, with the size chosen in nested folds."
    defaults = {
        "gamma": list(ANY_GAMMA),
        "scaling": "auto",
        "size_weight": SIZE_WEIGHT,
        "population": 30,
        "iterations": 6,
    }
    params = Params
    auto_columns = "none"
    auto_scalings = ("standard", "quantile", "minmax")
    chooses_scaling = True
    tunes_by_climbing = True
    converges = False
    has_kernels = True

    def expected_evaluations(self, budget: Budget) -> float:
        return min(_USUAL_EVALUATIONS, budget.max_evaluations)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        """A budget is only a cap: spending the rest would fit the subset to the folds' noise."""
        if search.problem.select_features:
            mask, relative = self._selected(search, rng, params)
        else:
            mask = np.ones(search.n_features, bool)
            relative = _tuned(search, mask)
        search.choose(mask, tuning.to_absolute(search.data, search.space, mask[None], relative)[0])

    def _selected(
        self, search: SubsetSearch, rng: np.random.Generator, params: Params
    ) -> tuple[np.ndarray, np.ndarray]:
        limits = search.constraints
        with one_blas_thread():
            study = SizeStudy(search, round(params.trees * _FOLD_SHARE_OF_TREES), rng)
            for rank, size in study.findings():
                [mask] = leading(limits, rank, [size])
                _show(search, mask[None], search.validator.model.trial_points()[0])
        search.report_ranking(rank)
        relative = _tuned(search, mask)
        if _is_held_down(search, mask):
            by_rank = np.argsort(rank)
            ranked_mask, mask = mask, swapped(search, mask, relative, by_rank[~study.sidelined[by_rank]])
            if (mask != ranked_mask).any():
                relative = _tuned(search, mask)
        if search.problem.gives_the_answer:
            _show(search, leading(limits, rank, study.rungs[::-2]), relative)
            _show(search, cheaper(limits, rank, size), relative)
        return mask, relative
