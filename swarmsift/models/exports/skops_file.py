"""A pipeline made of scikit-learn's own parts, so that it loads anywhere."""

import warnings

import numpy as np
import pandas as pd
import skops.io
from sklearn import pipeline as sklearn_pipeline
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator
from sklearn.preprocessing import OneHotEncoder

from swarmsift.models.pipeline import Pipeline

from .inputs import Inputs


def _one_hot(categories: np.ndarray) -> sklearn_pipeline.Pipeline:
    """OneHotEncoder wants numbers sorted, so a second step puts its columns in the pipeline's order."""
    ascending, places = np.unique(categories, return_inverse=True)
    encoder = OneHotEncoder(categories=[ascending], handle_unknown="ignore", sparse_output=False)
    return sklearn_pipeline.make_pipeline(encoder, ColumnTransformer([("in order", "passthrough", places.tolist())]))


def _preparation(pipeline: Pipeline, inputs: Inputs) -> ColumnTransformer:
    """Fitted on one made-up row, to set it up, and then given the steps that the pipeline learnt."""
    steps = [step.transformer() for step in pipeline.encoding.steps]
    parts = [("numbers", sklearn_pipeline.make_pipeline(*steps), inputs.numbers)] if steps else []
    if inputs.with_gaps:
        parts.append(("gaps", MissingIndicator(features="all"), inputs.with_gaps))
    for number, (name, categories) in enumerate(inputs.categories.items()):
        parts.append((f"category{number}", _one_hot(categories), [name]))
    example = {name: inputs.categories.get(name, np.zeros(1))[:1] for name in inputs.names}
    with warnings.catch_warnings(action="ignore"):  # about quantiles of one row
        preparation = ColumnTransformer(parts).fit(pd.DataFrame(example))
    if steps:
        steps[0].feature_names_in_ = np.array(inputs.numbers, object)
        preparation.named_transformers_["numbers"].steps = parts[0][1].steps
    return preparation


def to_skops(pipeline: Pipeline, inputs: Inputs) -> bytes:
    steps = [("prepare", _preparation(pipeline, inputs)), ("classify", pipeline.predictor.estimator())]
    return skops.io.dumps(sklearn_pipeline.Pipeline(steps))
