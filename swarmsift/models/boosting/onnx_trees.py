"""LightGBM's trees in an ONNX graph."""

from typing import Any, NamedTuple

import numpy as np


class _Node(NamedTuple):
    """A leaf, unless it is given children."""

    column: int = -1
    threshold: float = 0.0
    left: int = -1
    right: int = -1
    tests_equality: bool = False
    gaps_go_left: bool = False
    value: float = 0.0


def _nodes(root: dict[str, Any]) -> list[_Node]:
    """ONNX's trees cannot test for a set of categories, so such a split is a chain of tests with one left child."""
    nodes: list[_Node] = []
    waiting = [root]
    n_placed = _n_nodes(root)
    for split in waiting:
        if "leaf_value" in split:
            nodes.append(_Node(value=split["leaf_value"]))
            continue
        left = n_placed
        right = left + _n_nodes(split["left_child"])
        n_placed = right + _n_nodes(split["right_child"])
        waiting += [split["left_child"], split["right_child"]]
        column = split["split_feature"]
        if codes := _categories(split):
            for code in codes[:-1]:
                nodes.append(_Node(column, code, left, len(nodes) + 1, tests_equality=True))
            nodes.append(_Node(column, codes[-1], left, right, tests_equality=True))
        else:
            # In a column that had no gap in training, LightGBM reads one as 0.
            gaps_go_left = split["default_left"] if split["missing_type"] == "NaN" else split["threshold"] >= 0
            nodes.append(_Node(column, float(split["threshold"]), left, right, gaps_go_left=gaps_go_left))
    return nodes


def _categories(split: dict[str, Any]) -> list[float]:
    """The codes that go left, if it splits on categories."""
    return [float(code) for code in split["threshold"].split("||")] if split.get("decision_type") == "==" else []


def _n_nodes(split: dict[str, Any]) -> int:
    return len(_categories(split)) or 1


def summed_trees(op: Any, matrix: str, model: dict[str, Any]) -> str:
    """(rows, outputs): the raw scores of a model, as `Booster.dump_model` describes it."""
    trees = [_nodes(tree["tree_structure"]) for tree in model["tree_info"]]
    nodes = [node for tree in trees for node in tree]
    leaves = op.leaves(
        matrix,
        [tuple(map(np.array, zip(*tree)))[:4] for tree in trees],
        tests_equality=np.array([node.tests_equality for node in nodes]),
        gaps_go_left=np.array([node.gaps_go_left for node in nodes]),
    )
    first_nodes = np.cumsum([0, *map(len, trees[:-1])])
    values = op("Gather", np.array([node.value for node in nodes], float), op("Add", leaves, first_nodes))
    n_outputs = model["num_tree_per_iteration"]
    output_of_each_tree = np.eye(n_outputs)[np.arange(len(trees)) % n_outputs]
    return op("MatMul", values, output_of_each_tree)
