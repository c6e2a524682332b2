"""The columns that an exported model takes, as pandas reads them from a file."""

from typing import NamedTuple

import numpy as np

from swarmsift.models.pipeline import Pipeline
from swarmsift.tables.table import Table


class Inputs(NamedTuple):
    names: list[str]  # in the table's order
    numbers: list[str]
    with_gaps: list[str]
    categories: dict[str, np.ndarray]  # the values that get a column each


def _as_pandas_reads(texts: list[str]) -> np.ndarray:
    """Categories such as 7 or TRUE reach an exported model as numbers, so it must know them as numbers."""
    try:
        numbers = np.array([{"true": 1, "false": 0}.get(text.lower(), text) for text in texts], float)
    except ValueError:
        return np.array(texts, object)
    return numbers if np.isfinite(numbers).all() and len(set(numbers)) == len(texts) else np.array(texts, object)


def inputs_of(pipeline: Pipeline, training: Table) -> Inputs:
    """`training` starts with the pipeline's features."""
    encoding = pipeline.encoding
    names = [column.name for column in training.columns[: len(encoding.numeric) + len(encoding.categories)]]
    categories = {
        names[feature]: _as_pandas_reads(training.levels[names[feature]])[codes.astype(int)]
        for feature, codes in encoding.categories.items()
    }
    return Inputs(names, [names[at] for at in encoding.numeric], [names[at] for at in encoding.with_gaps], categories)
