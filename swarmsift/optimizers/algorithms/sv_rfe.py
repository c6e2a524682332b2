"""Recursive elimination by the weights of a linear SVM that trains on the support vectors alone."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.registry import optimizer
from swarmsift.optimizers.subset_search import SubsetSearch

from .shared import support_vectors


class Params(support_vectors.EliminationParams):
    linear_c: float = Field(1.0, ge=1e-6, le=1e6, description="C of the linear SVM that ranks.")


@optimizer(
    title="Support vector recursive feature elimination (SV-RFE)",
    citation="Youn, Koenig, Jeong and Baek 2010",
    defaults=method_defaults("svb_bpso", size_weight=0.0),
    params=Params,
    masks_only=True,
    classifiers=support_vectors.SVMS,
)
def sv_rfe(search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
    linear = replace(
        support_vectors.fitter(search, "support", support_vectors.support_rows(search)), classifier="linear_svm"
    )
    parameters = np.array([params.linear_c, 0])
    support_vectors.eliminate(search, lambda mask: support_vectors.merit(linear, mask, parameters), params)
