"""A pipeline made of the parts of scikit-learn, pandas and Python itself, so that it loads anywhere."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from operator import attrgetter, call, methodcaller
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import skops.io
from sklearn import pipeline as sklearn_pipeline
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from swarmsift.models.pipeline import Pipeline

from .inputs import Categories, Inputs
from .patterns import GAP
from .skops_decision import calibrated_classifier

_FIRST_CATEGORY_GROUP = 2  # groups count from 1, and the first is a gap


def _in_turn(*calls: Callable[[Any], Any]) -> sklearn_pipeline.Pipeline:
    return sklearn_pipeline.make_pipeline(*map(FunctionTransformer, calls))


def _read_numbers(inputs: Inputs) -> sklearn_pipeline.Pipeline:
    """Columns that hold numbers already pass through the rewrites untouched."""
    calls: list[Callable] = []
    for pattern, replacement in inputs.number_rewrites:
        # Two steps, since skops loses the keywords of a methodcaller.
        calls += [attrgetter("replace"), partial(call, to_replace=pattern, value=replacement, regex=True)]
    return _in_turn(*calls, methodcaller("astype", "float64"), methodcaller("replace", [np.inf, -np.inf], np.nan))


def _read_categories(categories: Categories) -> sklearn_pipeline.Pipeline:
    """From a series of any type to the number of the group that each cell matches."""
    groups = "|".join(f"({pattern})" for pattern in [GAP, *categories.patterns, "(?s:.*)"])
    return _in_turn(
        methodcaller("astype", "str"),
        methodcaller("fillna", categories.behind_nan),
        methodcaller("astype", "category"),  # so that each distinct text is matched once
        methodcaller("map", partial(normalize, categories.unicode_form)),
        methodcaller("map", partial(re.fullmatch, groups)),
        methodcaller("map", attrgetter("lastindex")),
        methodcaller("astype", "float64"),
        methodcaller("to_frame"),
    )


def _reading(inputs: Inputs) -> ColumnTransformer:
    """From a frame to a matrix: the numbers, then a column for each categorical feature."""
    parts: list[tuple] = [("numbers", _read_numbers(inputs), inputs.numbers)]
    for number, (name, categories) in enumerate(inputs.categories.items()):
        parts.append((f"category{number}", _read_categories(categories), name))
    return ColumnTransformer(parts).fit(pd.DataFrame(0.0, index=[0], columns=inputs.names))


def _preparation(pipeline: Pipeline, inputs: Inputs) -> ColumnTransformer:
    """Fitted on one made-up row, to set it up, and then given the steps that the pipeline learnt."""
    steps = [step.transformer() for step in pipeline.encoding.steps]
    n_numbers = len(inputs.numbers)
    parts: list[tuple] = [("numbers", sklearn_pipeline.make_pipeline(*steps), slice(n_numbers))] if steps else []
    parts.append(("gaps", MissingIndicator(features="all"), inputs.with_gaps))
    if inputs.categories:
        groups = [
            np.arange(len(one.encoded), dtype=float) + _FIRST_CATEGORY_GROUP for one in inputs.categories.values()
        ]
        encoder = OneHotEncoder(categories=groups, handle_unknown="ignore", sparse_output=False)
        parts.append(("categories", encoder, slice(n_numbers, None)))
    with warnings.catch_warnings(action="ignore"):  # about quantiles of one row
        preparation = ColumnTransformer(parts).fit(np.zeros((1, len(inputs.names))))
    if steps:
        preparation.named_transformers_["numbers"].steps = parts[0][1].steps
    return preparation


def to_skops(pipeline: Pipeline, inputs: Inputs) -> bytes:
    steps = [("read", _reading(inputs)), ("prepare", _preparation(pipeline, inputs))]
    estimator = pipeline.predictor.estimator()
    if pipeline.decision is None:
        steps.append(("regress", estimator))
    else:
        steps.append(("classify", calibrated_classifier(estimator, pipeline.task.classes, pipeline.decision)))
    return skops.io.dumps(sklearn_pipeline.Pipeline(steps))
