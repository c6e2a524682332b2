"""A binary swarm around a cross-validated SVM, tuned for every mask or left at LIBSVM's defaults."""

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.optimizers.ledger import Verdicts
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.registry import optimizer
from swarmsift.optimizers.subset_search import SubsetSearch

from . import bpso


class Params(bpso.Params):
    tune: bool = Field(True, description="Search a grid for every mask, or use C = 1 and gamma = 1 / selected.")
    grid_step: int = Field(4, ge=1, le=10, description="Between grid points, in powers of two.")


@optimizer(
    title="Binary PSO with an SVM (BPSO-SVM)",
    citation="Pan et al. 2011 (tuned); Qiao et al. 2006 (untuned)",
    defaults=method_defaults("svb_bpso", fitness="inverse_size"),
    params=Params,
    masks_only=True,
)
def bpso_svm(search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
    grid = tuning.libsvm_grid(search.scorer, search.box, params.grid_step)

    def judge(masks: np.ndarray, _: np.ndarray) -> Verdicts:
        if params.tune:
            return tuning.best_for_each(search.scorer, masks, np.tile(grid, (len(masks), 1, 1)))
        return search.judge(masks, search.box.clip(np.column_stack([np.ones(len(masks)), 1 / masks.sum(axis=1)])))

    bpso.bpso(search, rng, params, judge)
