"""Recursive elimination by how little an SVM's margin changes when a feature leaves its kernel."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import support_vectors
from .shared.leftovers import spend_the_rest


class Params(support_vectors.EliminationParams):
    refit: bool = Field(True, description="Train again after each round, or rank once.")


class SvmRfe(support_vectors.SupportVectorMethod):
    name = "svm_rfe"
    title = "SVM recursive feature elimination (SVM-RFE)"
    citation = "Guyon, Weston, Barnhill and Vapnik 2002"
    defaults = method_defaults("svb_bpso", size_weight=0.0)
    params = Params

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        fitter = support_vectors.on_rows(search, "all")

        def merit_within(mask: np.ndarray) -> np.ndarray:
            parameters = search.space.named(search.usual_parameters(mask[None])[0])
            return support_vectors.margin_merit(search, fitter, mask, parameters)

        once = None if params.refit else merit_within(np.ones(search.n_features, bool))
        support_vectors.eliminate(search, merit_within if once is None else lambda _: once, params)
        spend_the_rest(search, rng)
