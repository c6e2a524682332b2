"""Builds an ONNX graph an operator at a time. Steps and models know it as `op`."""

import itertools
from collections.abc import Collection
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

OPSETS = {"": 20, "ai.onnx.ml": 3}
Tree = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # by node: column, threshold, left and right child


class Graph:
    def __init__(self, reserved: Collection[str]) -> None:
        """No value in the graph gets one of the `reserved` names."""
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = (name for number in itertools.count() if (name := f"value{number}") not in reserved)

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.atleast_1d(value), name := next(self._names)))
        return name

    def __call__(self, operator: str, *inputs: Any, output: int = 0, **attributes: Any) -> str:
        """An input is a value's name or a constant. Returns the name of the operator's output of that number."""
        outputs = [next(self._names) for _ in range(output + 1)]
        self.nodes.append(helper.make_node(operator, [self._named(one) for one in inputs], outputs, **attributes))
        return outputs[output]

    def double(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def single(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.FLOAT)

    def leaves(
        self,
        matrix: str,
        trees: list[Tree],
        tests_equality: np.ndarray | bool = False,
        gaps_go_left: np.ndarray | bool = False,
    ) -> str:
        """(rows, trees): the node in which a row ends. It goes left at or below a threshold; a leaf's children are -1.

        A node that `tests_equality` sends left only its threshold. Both options run over the nodes of all trees.
        ONNX's trees add up in float32, so they only find the leaf, and the caller looks up its value.
        """
        columns, thresholds, left, right = (np.concatenate(part) for part in zip(*trees))
        tree_ids = np.repeat(np.arange(len(trees)), [len(tree[0]) for tree in trees])
        node_ids = np.concatenate([np.arange(len(tree[0])) for tree in trees])
        is_leaf = left < 0
        found = self(
            "TreeEnsembleRegressor",
            matrix,
            domain="ai.onnx.ml",
            n_targets=len(trees),
            nodes_treeids=tree_ids.tolist(),
            nodes_nodeids=node_ids.tolist(),
            nodes_modes=np.where(is_leaf, "LEAF", np.where(tests_equality, "BRANCH_EQ", "BRANCH_LEQ")).tolist(),
            nodes_missing_value_tracks_true=(gaps_go_left & ~is_leaf).astype(int).tolist(),
            nodes_featureids=np.maximum(columns, 0).tolist(),
            nodes_values_as_tensor=numpy_helper.from_array(thresholds),
            nodes_truenodeids=np.maximum(left, 0).tolist(),
            nodes_falsenodeids=np.maximum(right, 0).tolist(),
            target_treeids=tree_ids[is_leaf].tolist(),
            target_nodeids=node_ids[is_leaf].tolist(),
            target_ids=tree_ids[is_leaf].tolist(),
            target_weights_as_tensor=numpy_helper.from_array(node_ids[is_leaf].astype(float)),
        )
        return self("Cast", found, to=TensorProto.INT64)
