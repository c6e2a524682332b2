"""Each paper's protocol, as defaults for any optimizer."""

from typing import Any

# What the papers have in common. Where a paper is silent on a split or on iterations, a usual value stands in.
_PAPERS = {"metric": "accuracy", "scaling": "minmax", "classifier": "svm", "cv": 5, "select_features": True}
# A search by the accuracy of the nearest neighbour, with no reward for a small subset.
_NEAREST = {**_PAPERS, "classifier": "knn", "k": 1, "size_weight": 0.0}

PRESETS: dict[str, dict[str, Any]] = {
    "imfo": {
        **_PAPERS,
        "encoding": "sign",
        "size_weight": 0.01,
        "cv": 0.3,
        "population": 20,
        "iterations": 100,
        "validation": {"method": "holdout", "test_size": 0.3},
    },
    "nofafs": {
        **_NEAREST,
        "encoding": "probability",
        "cv": "loo",
        "population": 25,
        "iterations": 100,
        "validation": {"method": "nested", "folds": 10, "classifiers": ["linear_svm", "cart"]},
    },
    "qpaco": {
        **_NEAREST,
        "cv": 0.4,
        "population": 50,
        "iterations": 50,
        "validation": {"method": "holdout", "test_size": 0.4},
    },
    "svb_bpso": {
        **_PAPERS,
        "fitness": "support_vector",
        "population": 20,
        "iterations": 100,
        "validation": {"method": "holdout", "test_size": 0.5},
    },
    "issa": {
        **_PAPERS,
        "encoding": "sign",
        "select_features": False,
        "size_weight": 0.0,
        "population": 30,
        "iterations": 100,
        "validation": {"method": "nested", "folds": 5},
    },
}


def method_defaults(paper: str, **changes: Any) -> dict[str, Any]:
    """A paper's search without its metric and splits: run by name, a method is judged as any other is.

    `changes` are spec fields that replace the paper's.
    """
    preset = PRESETS[paper]
    left_out = {"metric", "validation"}
    if preset["cv"] != "loo":  # leave-one-out is part of the method's fitness, so it stays
        left_out.add("cv")
    if "fitness" in changes or "size_weight" in changes:  # either one chooses the formula, so both give way
        left_out.update(["fitness", "size_weight"])
    kept = {name: value for name, value in preset.items() if name not in left_out}
    return kept | changes
