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
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

from swarmsift.models.pipeline import Pipeline
from swarmsift.tables.encoding import RawEncoding
from swarmsift.tables.table import Table

from .inputs import Categories, Inputs, inputs_of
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


def _groups(inputs: Inputs) -> list[np.ndarray]:
    """For each categorical feature, the groups that its encoded levels match."""
    return [np.arange(len(one.encoded), dtype=float) + _FIRST_CATEGORY_GROUP for one in inputs.categories.values()]


def _raw_cells(inputs: Inputs) -> sklearn_pipeline.Pipeline:
    n_numbers = len(inputs.numbers)
    parts: list[tuple] = [("numbers", "passthrough", slice(n_numbers))]
    if inputs.categories:
        encoder = OrdinalEncoder(categories=_groups(inputs), handle_unknown="use_encoded_value", unknown_value=np.nan)
        parts.append(("categories", encoder, slice(n_numbers, None)))
    in_table_order = ColumnTransformer([("columns", "passthrough", inputs.table_order)])
    preparation = sklearn_pipeline.make_pipeline(ColumnTransformer(parts), in_table_order)
    return preparation.fit(np.zeros((1, len(inputs.names))))


def _preparation(pipeline: Pipeline, inputs: Inputs) -> ColumnTransformer:
    """Fitted on one made-up row, to set it up, and then given the steps that the pipeline learnt."""
    steps = [step.transformer() for step in pipeline.encoding.steps]
    n_numbers = len(inputs.numbers)
    parts: list[tuple] = [("numbers", sklearn_pipeline.make_pipeline(*steps), slice(n_numbers))] if steps else []
    parts.append(("gaps", MissingIndicator(features="all"), inputs.with_gaps))
    if inputs.categories:
        encoder = OneHotEncoder(categories=_groups(inputs), handle_unknown="ignore", sparse_output=False)
        parts.append(("categories", encoder, slice(n_numbers, None)))
    with warnings.catch_warnings(action="ignore"):  # about quantiles of one row
        preparation = ColumnTransformer(parts).fit(np.zeros((1, len(inputs.names))))
    if steps:
        preparation.named_transformers_["numbers"].steps = parts[0][1].steps
    return preparation


def to_skops(pipeline: Pipeline, training: Table) -> bytes:
    inputs = inputs_of(pipeline, training)
    is_raw = isinstance(pipeline.encoding, RawEncoding)
    steps = [("read", _reading(inputs)), ("prepare", _raw_cells(inputs) if is_raw else _preparation(pipeline, inputs))]
    estimator = pipeline.predictor.estimator()
    if pipeline.decision is None:
        steps.append(("regress", estimator))
    else:
        steps.append(("classify", calibrated_classifier(estimator, pipeline.task.classes, pipeline.decision)))
    return skops.io.dumps(sklearn_pipeline.Pipeline(steps))
