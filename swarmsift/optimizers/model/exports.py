"""The pipeline as skops or ONNX.

ONNX's own imputer, encoder and SVM operators compute in float32, which flips predictions at a large C. Those
three steps are therefore spelled out in float64; skl2onnx converts the rest.
"""

from typing import Any

import numpy as np
import skops.io
from onnx import TensorProto
from skl2onnx import convert_sklearn
from skl2onnx.algebra import onnx_ops
from skl2onnx.common.data_types import DoubleTensorType, StringTensorType
from skl2onnx.sklapi import CastTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from .duels import Duels
from .pipeline import Model

_OPSET = 19


def _op(name: str, *inputs: Any, **attributes: Any) -> Any:
    return getattr(onnx_ops, f"Onnx{name}")(*inputs, op_version=_OPSET, **attributes)


def _impute(scope: Any, step: Any, graph: Any) -> None:
    cells = step.inputs[0]
    _op("Where", _op("IsNaN", cells), step.raw_operator.statistics_, cells, output_names=step.outputs).add_to(
        scope, graph
    )


def _encode(scope: Any, step: Any, graph: Any) -> None:
    known = step.raw_operator.categories_[0]
    matches = _op("Equal", step.inputs[0], known.astype(str) if known.dtype == object else known)
    step.outputs[0].type = DoubleTensorType([None, len(known)])
    _op("Cast", matches, to=TensorProto.DOUBLE, output_names=step.outputs).add_to(scope, graph)


def _vote(scope: Any, step: Any, graph: Any) -> None:
    duels, rows, sums = Duels.of(step.raw_operator), step.inputs[0], []
    for vectors, coefficients in zip(duels.vectors, duels.coefficients):
        kernel = _op("MatMul", rows, vectors.T.copy())
        if duels.gamma is not None:
            norms = _op("Add", _op("ReduceSum", _op("Mul", rows, rows), np.array([1])), (vectors**2).sum(axis=1))
            kernel = _op(
                "Exp", _op("Mul", _op("Sub", _op("Add", kernel, kernel), norms), np.array([duels.gamma], float))
            )
        sums.append(_op("MatMul", kernel, coefficients.copy()))
    halves = (
        _op("Gather", _op("Concat", *sums, axis=1), places, axis=1) for places in (duels.first_sums, duels.second_sums)
    )
    wins = _op("Cast", _op("Greater", _op("Add", *halves), -duels.intercepts), to=TensorProto.DOUBLE)
    votes = _op("Add", _op("MatMul", wins, duels.first_wins), duels.default_votes)
    label = _op(
        "Gather", step.raw_operator.classes_, _op("ArgMax", votes, axis=1, keepdims=0), output_names=step.outputs[:1]
    )
    label.add_to(scope, graph)
    step.outputs[1].type = DoubleTensorType([None, len(duels.vectors)])
    _op("Div", votes, np.array([len(duels.intercepts)], float), output_names=step.outputs[1:]).add_to(scope, graph)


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
        custom_conversion_functions={SimpleImputer: _impute, OneHotEncoder: _encode, SVC: _vote},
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
