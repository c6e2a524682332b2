"""Pipeline steps that skl2onnx cannot convert well, spelled out in float64.

ONNX's own imputer, encoder and SVM operators compute in float32, too coarse for a large C. skl2onnx's quantile
converter takes half a minute.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper
from skl2onnx.common.data_types import DoubleTensorType
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer
from sklearn.svm import SVC

from swarmsift.models.svm.predictor import Duels

Op = Callable[..., str]  # (operator, inputs, attributes) -> the name of its output


def _converter(spell_out: Callable[[Op, Any, str], list[str]], width: Callable[[Any], int]) -> Callable[..., None]:
    """`width` gives the columns of the last output."""

    def convert(scope: Any, step: Any, graph: Any) -> None:
        def named(value: Any) -> str:
            if isinstance(value, str):
                return value
            name, array = scope.get_unique_variable_name("constant"), np.asarray(value)
            cells = [text.encode() for text in array] if array.dtype.kind in "UO" else array.ravel()
            kind = TensorProto.STRING if array.dtype.kind in "UO" else helper.np_dtype_to_tensor_dtype(array.dtype)
            graph.add_initializer(name, kind, list(array.shape) or [1], cells)
            return name

        def op(operator: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
            output = output or scope.get_unique_variable_name(operator)
            node = scope.get_unique_operator_name(operator)
            graph.add_node(
                operator, list(map(named, inputs)), [output], name=node, op_version=graph.target_opset, **attributes
            )
            return output

        for value, output in zip(spell_out(op, step.raw_operator, step.inputs[0].full_name), step.outputs):
            op("Identity", value, output=output.full_name)
        step.outputs[-1].type = DoubleTensorType([None, width(step.raw_operator)])

    return convert


def _as_double(op: Op, value: str) -> str:
    return op("Cast", value, to=TensorProto.DOUBLE)


def _impute(op: Op, imputer: Any, cells: str) -> list[str]:
    return [op("Where", op("IsNaN", cells), imputer.statistics_, cells)]


def _encode(op: Op, encoder: Any, cells: str) -> list[str]:
    return [_as_double(op, op("Equal", cells, encoder.categories_[0]))]


def _to_quantiles(op: Op, scaler: Any, cells: str) -> list[str]:
    count, width = scaler.quantiles_.shape
    stride = 1 << count.bit_length()
    marks = np.full((width, stride), np.inf)
    marks[:, :count], starts = scaler.quantiles_.T, np.arange(width) * stride
    flat = op("Identity", marks.ravel())

    def bisect(comparison: str) -> str:
        place = op("Identity", starts)
        for step in (stride >> shift for shift in range(1, count.bit_length() + 1)):
            passed = op(comparison, op("Gather", flat, op("Add", place, step - 1)), cells)
            place = op("Where", passed, op("Add", place, step), place)
        return place

    above, past = bisect("Less"), bisect("LessOrEqual")
    low, high = op("Gather", flat, op("Sub", above, 1)), op("Gather", flat, above)
    # A value that equals several marks takes the middle of them.
    within = op(
        "Where",
        op("Equal", above, past),
        op("Div", op("Sub", cells, high), op("Sub", high, low)),
        op("Div", _as_double(op, op("Sub", op("Sub", past, above), 1)), 2.0),
    )
    share = op("Div", op("Add", _as_double(op, op("Sub", above, starts)), within), max(count - 1.0, 1.0))
    share = op("Where", op("GreaterOrEqual", cells, scaler.quantiles_[-1]), 1.0, share)
    return [op("Where", op("LessOrEqual", cells, scaler.quantiles_[0]), 0.0, share)]


def _vote(op: Op, svc: Any, rows: str) -> list[str]:
    duels, sums, norms = Duels.of(svc), [], op("ReduceSum", op("Mul", rows, rows), 1)
    for vectors, coefficients in zip(duels.vectors, duels.coefficients):
        kernel = op("MatMul", rows, vectors.T)
        if duels.gamma is not None:
            squared = op("Sub", op("Add", norms, (vectors**2).sum(axis=1)), op("Add", kernel, kernel))
            kernel = op("Exp", op("Mul", squared, -float(duels.gamma)))
        sums.append(op("MatMul", kernel, coefficients))
    joined = op("Concat", *sums, axis=1)
    decisions = op("Add", *(op("Gather", joined, places, axis=1) for places in (duels.first_sums, duels.second_sums)))
    wins = _as_double(op, op("Greater", decisions, -duels.intercepts))
    votes = op("Add", op("MatMul", wins, duels.first_wins), duels.default_votes)
    return [
        op("Gather", svc.classes_, op("ArgMax", votes, axis=1, keepdims=0)),
        op("Div", votes, float(len(duels.intercepts))),
    ]


CONVERTERS = {
    SimpleImputer: _converter(_impute, lambda imputer: imputer.n_features_in_),
    OneHotEncoder: _converter(_encode, lambda encoder: len(encoder.categories_[0])),
    QuantileTransformer: _converter(_to_quantiles, lambda scaler: scaler.n_features_in_),
    SVC: _converter(_vote, lambda svc: len(svc.classes_)),
}
