"""What the methods that work from an SVM's support vectors, or from LIBSVM's grid, share."""

from typing import Any, cast

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.contract import Model
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.space import Space, distinct
from swarmsift.models.svm.model import SupportVectorMachine
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.problem import Setup
from swarmsift.optimizers.subset_search import SubsetSearch


class SupportVectorMethod(Optimizer):
    """A method that reads the solution of an SVM, and so works with no other model."""

    masks_only = True
    owns_its_fitness = True

    def setup(self, params: Any) -> Setup:
        return Setup(tune_reference=tune_on_libsvm_grid)

    def why_not(self, model: Model) -> str | None:
        if not isinstance(model, SupportVectorMachine):
            return f"works from the support vectors of an SVM, so it cannot use {model.name}."
        return None


def libsvm_defaults(space: Space, masks: np.ndarray) -> np.ndarray:
    """For each mask of S features, C = 1 and gamma = 1 / S."""
    return space.clip(space.points(len(masks), C=1, gamma=1 / masks.sum(axis=1)))


def libsvm_grid(space: Space, step: int) -> np.ndarray:
    """C from 2^-5 to 2^15 and gamma from 2^-15 to 2^3, as LIBSVM's guide has it. Other parameters keep their grid."""
    grid = space.product(C=2.0 ** np.arange(-5, 16, step), gamma=2.0 ** np.arange(-15, 4, step))
    return distinct(space.clip(grid * space.spread_units))


def tune_on_libsvm_grid(validator: CrossValidator, space: Space, mask: np.ndarray, most_points: float) -> tuning.Tuned:
    """The best point of the grid, in the guide's own steps of 2^2."""
    grid = tuning.thinned(libsvm_grid(space, step=2), most_points)
    return tuning.best_on_grid(validator, mask, grid)


def fitter_on(search: SubsetSearch, name: str, rows: np.ndarray) -> CrossValidator:
    """A validator that makes one fit, on all of `rows`, and holds nothing out."""
    return search.validator.on(name, search.data.single_split(rows))


def fitter_on_all_rows(search: SubsetSearch) -> CrossValidator:
    return fitter_on(search, "all", np.arange(search.data.n_rows))


def named_parameters(search: SubsetSearch, mask: np.ndarray) -> dict[str, float]:
    """The usual parameters for one mask, by name."""
    return search.space.named(search.usual_parameters(mask[None])[0])


def support_rows(search: SubsetSearch) -> np.ndarray:
    """The row numbers of the support vectors of the tuned SVM on every feature. If it has none, all rows."""
    every_feature = np.ones(search.n_features, bool)
    parameters = named_parameters(search, every_feature)
    fitter = fitter_on_all_rows(search)
    model = cast(SupportVectorMachine, fitter.model)
    solution = model.solve(fitter.data, every_feature, parameters, fitter.control)
    search.charge(fits=1)
    rows = np.flatnonzero(solution.coefficients.any(axis=1))
    return rows if len(rows) else np.arange(search.data.n_rows)


def margin_merit(search: SubsetSearch, fitter: CrossValidator, mask: np.ndarray, parameters: dict) -> np.ndarray:
    """Guyon's ranking criterion: what each feature gives to the margin of one fit."""
    model = cast(SupportVectorMachine, fitter.model)
    key = fitter.name, "merit", mask, parameters
    merit = fitter.control.recall(model.sensitivities, fitter.data, mask, parameters, fitter.control, key=key)
    search.charge(fits=1)
    return merit
