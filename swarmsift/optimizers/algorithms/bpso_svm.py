"""A binary swarm around a cross-validated SVM, tuned for every mask or left at LIBSVM's defaults."""

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.models.tuning import Scored
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Scoring
from swarmsift.optimizers.subset_search import SubsetSearch

from . import bpso
from .shared.support_vectors import libsvm_defaults, libsvm_grid


class Params(bpso.Params):
    tune: bool = Field(True, description="Search a grid for every mask, or use C = 1 and gamma = 1 / selected.")
    grid_step: int = Field(4, ge=1, le=10, description="Between grid points, in powers of two.")


def tuned_scoring(search: SubsetSearch, grid_step: int) -> Scoring:
    """A mask gets its best score on LIBSVM's grid."""
    n_folds = search.validator.n_folds
    grid = tuning.thinned(libsvm_grid(search.space, grid_step), search.fits_left / n_folds)

    def score(masks: np.ndarray, _: np.ndarray) -> Scored:
        grid_of_each = np.tile(grid, (len(masks), 1, 1))
        return tuning.best_for_each(search.validator, masks, grid_of_each)

    return Scoring(score, fits=len(grid) * n_folds)


def untuned_scoring(search: SubsetSearch) -> Scoring:
    """A mask gets its score at LIBSVM's defaults."""

    def score(masks: np.ndarray, _: np.ndarray) -> Scored:
        return search.score_on_job_folds(masks, libsvm_defaults(search.space, masks))

    return Scoring(score, fits=search.validator.n_folds)


class BpsoSvm(Optimizer):
    name = "bpso_svm"
    title = "Binary PSO with an SVM (BPSO-SVM)"
    citation = "Pan et al. 2011 (tuned); Qiao et al. 2006 (untuned)"
    defaults = method_defaults("svb_bpso")  # with its own formula, inverse_size, it keeps one feature
    params = Params
    masks_only = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        scoring = tuned_scoring(search, params.grid_step) if params.tune else untuned_scoring(search)
        bpso.fly(search, rng, params, scoring)
