"""A classifier's calibration and threshold, in an ONNX graph."""

import numpy as np

from swarmsift.models.contract import Outputs
from swarmsift.models.decision import Decision

from .onnx_graph import Graph


def labels_and_probabilities(
    op: Graph, outputs: Outputs[str], labels: tuple[str, ...], decision: Decision
) -> tuple[str, str]:
    """As `Decision` works them out."""
    scores = op("Mul", outputs.values, np.array([0.0, 1.0])) if len(labels) == 2 else outputs.values
    slope, biases = decision.calibration
    logits = op("Add", op("Mul", scores, float(slope)), biases)
    deciding = (outputs.votes or scores) if decision.shifts is None else op("Add", logits, decision.shifts)
    chosen = op("Gather", np.array(labels, object), op("ArgMax", deciding, axis=1, keepdims=0))
    return chosen, op("Softmax", logits, axis=1)
