"""A pipeline as an ONNX model that computes in float64."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from swarmsift.models.pipeline import Pipeline

from .inputs import Inputs
from .onnx_graph import OPSETS, Graph


def _encoded(op: Graph, pipeline: Pipeline, inputs: Inputs) -> str:
    parts = []
    if inputs.numbers:
        numbers = op("Concat", *inputs.numbers, axis=1)
        for step in pipeline.encoding.steps:
            numbers = step.onnx(op, numbers)
        parts.append(numbers)
    parts += [op.double(op("IsNaN", name)) for name in inputs.with_gaps]
    parts += [op.double(op("Equal", name, categories)) for name, categories in inputs.categories.items()]
    return op("Concat", *parts, axis=1)


def _input(name: str, inputs: Inputs) -> Any:
    is_text = name in inputs.categories and inputs.categories[name].dtype == object
    return helper.make_tensor_value_info(name, TensorProto.STRING if is_text else TensorProto.DOUBLE, [None, 1])


def to_onnx(pipeline: Pipeline, inputs: Inputs) -> bytes:
    """One input of shape (rows, 1) for each selected column, under its name."""
    op = Graph(reserved=set(inputs.names))

    def output(name: str, value: str, kind: int, shape: list[int | None]) -> Any:
        while name in inputs.names:
            name += " (output)"
        op.nodes.append(helper.make_node("Identity", [value], [name]))
        return helper.make_tensor_value_info(name, kind, shape)

    classes = np.array(pipeline.task.classes, object)
    shares = pipeline.predictor.onnx(op, _encoded(op, pipeline, inputs))
    labels = op("Gather", classes, op("ArgMax", shares, axis=1, keepdims=0))
    outputs = [
        output("label", labels, TensorProto.STRING, [None]),
        output("probabilities", shares, TensorProto.DOUBLE, [None, len(classes)]),
    ]
    graph = helper.make_graph(
        op.nodes, "swarmsift", [_input(name, inputs) for name in inputs.names], outputs, op.constants
    )
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    return helper.make_model_gen_version(graph, producer_name="swarmsift", opset_imports=opsets).SerializeToString()
