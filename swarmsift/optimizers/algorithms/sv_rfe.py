"""Recursive elimination by the weights of a linear SVM that trains on the support vectors alone."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from swarmsift.models.registry import models
from swarmsift.models.svm.model import SupportVectorMachine
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import support_vectors
from .shared.elimination import EliminationParams, eliminate
from .shared.leftovers import spend_the_rest


class Params(EliminationParams):
    linear_c: float = Field(1.0, ge=1e-6, le=1e6, description="C of the linear SVM that ranks.")


class SvRfe(support_vectors.SupportVectorMethod):
    name = "sv_rfe"
    title = "Support vector recursive feature elimination (SV-RFE)"
    citation = "Youn, Koenig, Jeong and Baek 2010"
    defaults = method_defaults("svb_bpso", size_weight=0.0)
    params = Params

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        support = support_vectors.support_rows(search)
        fitter = support_vectors.fitter_on(search, "support", support)
        linear_svm = models(search.data.task.name)["linear_svm"]
        assert isinstance(linear_svm, SupportVectorMachine)
        linear_fitter = replace(fitter, model=linear_svm)
        parameters = linear_svm.in_target_units(fitter.data, {"C": params.linear_c})

        def merit_within(mask: np.ndarray) -> np.ndarray:
            # With the linear kernel, the criterion is half the square of the feature's weight.
            return support_vectors.margin_merit(search, linear_fitter, mask, parameters)

        eliminate(search, merit_within, params)
        spend_the_rest(search, rng)
