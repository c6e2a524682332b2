"""What the methods that work from an SVM's support vectors, or from LIBSVM's grid, share."""

from collections.abc import Callable
from typing import cast

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.models.contract import Model
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.space import Space, distinct
from swarmsift.models.svm.model import SupportVectorMachine
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

_RANKING_SHARE = 0.5  # of the fits that are left, at most, go on elimination


class SupportVectorMethod(Optimizer):
    masks_only = True

    def why_not(self, model: Model, task: str) -> str | None:
        if not isinstance(model, SupportVectorMachine):
            return f"works from the support vectors of an SVM, so it cannot use {model.name}."
        return None


class EliminationParams(Strict):
    singly_below: int = Field(100, ge=1, description="With more features than this left, a tenth go in each round.")


def libsvm_grid(space: Space, step: int) -> np.ndarray:
    """C from 2^-5 to 2^15 and gamma from 2^-15 to 2^3, as LIBSVM's guide has it. Other parameters keep their grid."""
    grid = space.product(C=2.0 ** np.arange(-5, 16, step), gamma=2.0 ** np.arange(-15, 4, step))
    return distinct(space.clip(grid))


def tune_on_libsvm_grid(validator: CrossValidator, space: Space, mask: np.ndarray, most_points: float) -> tuning.Tuned:
    return tuning.best_on_grid(validator, mask, tuning.thinned(libsvm_grid(space, 2), most_points))


def on_rows(search: SubsetSearch, name: str, rows: np.ndarray | None = None) -> CrossValidator:
    """For single fits on all of `rows`, by default the search's."""
    return search.validator.on(name, search.data.single_split(np.arange(search.data.n_rows) if rows is None else rows))


def support_rows(search: SubsetSearch) -> np.ndarray:
    """Of the SVM with every feature and the reference parameters."""
    everything = np.ones(search.n_features, bool)
    parameters = search.space.named(search.usual_parameters(everything[None])[0])
    fitter = on_rows(search, "all")
    solution = cast(SupportVectorMachine, fitter.model).solve(fitter.data, everything, parameters, fitter.control)
    search.charge(fits=1)
    rows = np.flatnonzero(solution.coefficients.any(axis=1))
    return rows if len(rows) else np.arange(search.data.n_rows)


def margin_merit(search: SubsetSearch, fitter: CrossValidator, mask: np.ndarray, parameters: dict) -> np.ndarray:
    """What each feature gives to the margin of one fit."""
    model, control = cast(SupportVectorMachine, fitter.model), fitter.control
    key = fitter.name, "merit", mask, parameters
    merit = control.recall(model.sensitivities, fitter.data, mask, parameters, control, key=key)
    search.charge(fits=1)
    return merit


def eliminate(
    search: SubsetSearch, merit_within: Callable[[np.ndarray], np.ndarray], params: EliminationParams
) -> None:
    """Drop the features of least merit round by round, then evaluate the nested subsets."""
    limits = search.constraints
    fewest = max(limits.fewest, int(limits.forced.sum()))
    mask = np.ones(search.n_features, bool)
    survival = np.zeros(search.n_features)  # higher for a feature that left later
    sizes = []
    reserved_fits = max((1 - _RANKING_SHARE) * search.fits_left, search.validator.n_folds)
    merit = None
    while (size := int(mask.sum())) > fewest:
        sizes.append(size)
        if merit is None or search.fits_left - 1 >= reserved_fits:
            merit = merit_within(mask)
        n_dropped = min(max(size // 10, 1) if size > params.singly_below else 1, size - fewest)
        dropped = np.argsort(np.where(limits.forced | ~mask, np.inf, merit), kind="stable")[:n_dropped]
        mask[dropped] = False
        survival[dropped] = np.arange(n_dropped) - size
    rank = np.argsort(np.argsort(-survival, kind="stable"))
    allowed = np.unique(np.minimum([*sizes, fewest], limits.most))
    affordable = int(min(len(allowed), search.evaluations_left, max(search.fits_left / search.validator.n_folds, 1)))
    spread = np.linspace(0, len(allowed) - 1, affordable).round().astype(int)
    masks = rank < allowed[spread, None]
    limits.repair(masks, np.tile(survival, (len(masks), 1)))
    search.evaluate_masks(masks)
