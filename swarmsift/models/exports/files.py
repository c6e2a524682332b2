"""The pipeline as skops or ONNX."""

from typing import Any

import numpy as np
import skops.io
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import DoubleTensorType, StringTensorType
from skl2onnx.sklapi import CastTransformer
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from swarmsift.models.pipeline import Model

from .onnx_graph import CONVERTERS

_OPSET = 19


def to_onnx(model: Model) -> bytes:
    """One input of shape (rows, 1) for each selected column, under its name."""
    wordy = {at for at, known in model.levels.items() if known.dtype == object}
    names = {f"input{at}": name for at, name in enumerate(model.names)}
    prepare, classify = model.pipeline.steps
    is_tree = isinstance(classify[1], DecisionTreeClassifier)
    narrowing = [("narrow", CastTransformer().fit(np.zeros((1, 1))))] * is_tree  # a tree compares in float32
    exported = convert_sklearn(
        Pipeline([prepare, *narrowing, classify]),
        "swarmsift",
        [(alias, (StringTensorType if at in wordy else DoubleTensorType)([None, 1])) for at, alias in enumerate(names)],
        target_opset={"": _OPSET, "ai.onnx.ml": 3},
        custom_conversion_functions=CONVERTERS,
        options={id(classify[1]): {"zipmap": False}},
    )
    _rename(exported.graph, names)
    return exported.SerializeToString()


def _rename(graph: Any, names: dict[str, str]) -> None:
    """skl2onnx would mangle the columns' names. An inner value that has one of them makes way."""
    names = {name: f"{name} (output)" for name in names.values()} | names
    for value in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        value.name = names.get(value.name, value.name)
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]


def to_skops(model: Model) -> bytes:
    return skops.io.dumps(model.pipeline)
