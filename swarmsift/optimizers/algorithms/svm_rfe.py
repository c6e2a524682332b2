"""Recursive elimination by how little an SVM's margin changes when a feature leaves its kernel."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import support_vectors
from .shared.elimination import EliminationParams, eliminate
from .shared.leftovers import spend_the_rest


class Params(EliminationParams):
    refit: bool = Field(True, description="Train again after each round, or rank once.")


class SvmRfe(support_vectors.SupportVectorMethod):
    name = "svm_rfe"
    title = "SVM recursive feature elimination (SVM-RFE)"
    citation = "Guyon, Weston, Barnhill and Vapnik 2002"
    defaults = method_defaults("svb_bpso", size_weight=0.0)
    params = Params
    has_kernels = True

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        fitter = support_vectors.fitter_on_all_rows(search)

        def merit_within(mask: np.ndarray) -> np.ndarray:
            parameters = support_vectors.named_parameters(search, mask)
            return support_vectors.margin_merit(search, fitter, mask, parameters)

        if params.refit:
            eliminate(search, merit_within, params)
        else:
            first_merit = merit_within(np.ones(search.n_features, bool))
            eliminate(search, lambda _: first_merit, params)
        spend_the_rest(search, rng)
