"""A pipeline as an ONNX model that computes in float64."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from swarmsift.models.pipeline import Pipeline
from swarmsift.tables.encoding import RawEncoding
from swarmsift.tables.table import Table

from .inputs import Categories, Inputs, inputs_of
from .onnx_decision import labels_and_probabilities
from .onnx_graph import OPSETS, Graph
from .patterns import GAP, Rewrite, whole

_GAP_MARK = "?"  # an empty string stands for pandas' NaN, which may have been a category


def _matches(op: Graph, cells: str, categories: Categories) -> str:
    """(rows, categories) from strings. Each distinct one is matched once."""
    cells = op("Reshape", cells, -1)
    texts = op("Unique", cells)
    texts = op("Where", op("Equal", texts, np.array("", object)), np.array(categories.behind_nan, object), texts)
    texts = op("Unsqueeze", texts, 1)
    matches = op("Concat", *(op("RegexFullMatch", texts, pattern=one) for one in categories.patterns), axis=1)
    matches = op("And", matches, op("Not", op("RegexFullMatch", texts, pattern=GAP)))
    return op("Gather", matches, op("Unique", cells, output=2))


def _numbers(op: Graph, inputs: Inputs) -> str:
    numbers = op("Concat", *inputs.numbers, axis=1)
    return op("Where", op("IsInf", numbers), np.nan, numbers)


def _one_hot(op: Graph, name: str, categories: Categories) -> str:
    as_numbers = categories.as_numbers
    return op.double(_matches(op, name, categories) if as_numbers is None else op("Equal", name, as_numbers))


def _raw_cells(op: Graph, inputs: Inputs) -> str:
    parts = [_numbers(op, inputs)] if inputs.numbers else []
    for name, categories in inputs.categories.items():
        from_one = np.arange(1.0, len(categories.encoded) + 1)[:, None]
        codes = op("Sub", op("MatMul", _one_hot(op, name, categories), from_one), 1.0)
        parts.append(op("Where", op("Less", codes, 0.0), np.nan, codes))
    return op("Gather", op("Concat", *parts, axis=1), inputs.table_order, axis=1)


def _encoded(op: Graph, pipeline: Pipeline, inputs: Inputs) -> str:
    if isinstance(pipeline.encoding, RawEncoding):
        return _raw_cells(op, inputs)
    parts = []
    if inputs.numbers:
        numbers = _numbers(op, inputs)
        gaps = op("IsNaN", numbers)
        for step in pipeline.encoding.steps:
            numbers = step.onnx(op, numbers)
        parts.append(numbers)
        if inputs.with_gaps:
            parts.append(op.double(op("Gather", gaps, inputs.with_gaps, axis=1)))
    parts += [_one_hot(op, name, categories) for name, categories in inputs.categories.items()]
    return op("Concat", *parts, axis=1)


def _input(name: str, inputs: Inputs) -> Any:
    is_text = name in inputs.categories and inputs.categories[name].as_numbers is None
    return helper.make_tensor_value_info(name, TensorProto.STRING if is_text else TensorProto.DOUBLE, [None, 1])


def _category_rewrites(categories: Categories) -> list[Rewrite]:
    if categories.as_numbers is None:
        return [(whole(GAP), _GAP_MARK)]
    unknown = whole(rf"(?!(?:{'|'.join(categories.patterns)})\Z).*")
    known = [(whole(one), repr(number)) for one, number in zip(categories.patterns, categories.as_numbers.tolist())]
    return [(unknown, "nan"), *known]


def _reading(inputs: Inputs) -> list[dict[str, Any]]:
    """How text becomes each input, since ONNX has no operator that rewrites a string."""
    numbers = {"columns": inputs.numbers, "unicode_form": "NFKC", "rewrites": inputs.number_rewrites}
    categories = [
        {"columns": [name], "unicode_form": one.unicode_form, "rewrites": _category_rewrites(one)}
        for name, one in inputs.categories.items()
    ]
    return [numbers, *categories] if inputs.numbers else categories


def to_onnx(pipeline: Pipeline, training: Table) -> bytes:
    """One input of shape (rows, 1) for each selected column, under its name."""
    inputs = inputs_of(pipeline, training)
    op = Graph(reserved=set(inputs.names))

    def output(name: str, value: str, kind: int, shape: list[int | None]) -> Any:
        while name in inputs.names:
            name += " (output)"
        op.nodes.append(helper.make_node("Identity", [value], [name]))
        return helper.make_tensor_value_info(name, kind, shape)

    found = pipeline.predictor.onnx(op, _encoded(op, pipeline, inputs))
    if pipeline.decision is None:
        outputs = [output("value", op("Reshape", found.values, -1), TensorProto.DOUBLE, [None])]
    else:
        classes = pipeline.task.classes
        labels, probabilities = labels_and_probabilities(op, found, classes, pipeline.decision)
        outputs = [
            output("label", labels, TensorProto.STRING, [None]),
            output("probabilities", probabilities, TensorProto.DOUBLE, [None, len(classes)]),
        ]
    graph = helper.make_graph(
        op.nodes, "swarmsift", [_input(name, inputs) for name in inputs.names], outputs, op.constants
    )
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    model = helper.make_model_gen_version(graph, producer_name="swarmsift", opset_imports=opsets)
    helper.set_model_props(model, {"reading": json.dumps(_reading(inputs))})
    return model.SerializeToString()
