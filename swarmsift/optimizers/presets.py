"""Each paper's experiment: its protocol, as defaults for any optimizer, and the methods that it compares."""

from typing import Any, NamedTuple

Fields = dict[str, Any]  # of a spec


class Preset(NamedTuple):
    """It has the name of its paper's method."""

    protocol: Fields
    entrants: dict[str, Fields]  # by label, which is the optimizer's name unless the fields give one. Its own is first
    runs: int
    search_alone: Fields = {}  # what differs when one of its methods is run by name
    equal_evaluations: bool = False  # in a comparison, because an iteration of its own method costs more than others'


def _as_they_are(names: str) -> dict[str, Fields]:
    return {name: {} for name in names.split()}


# What the papers have in common. Where a paper is silent on a split or on iterations, a usual value stands in.
_PAPERS = {
    "metric": "accuracy",
    "scaling": "minmax",
    "classifier": "svm",
    "cv": 5,
    "select_features": True,
    "repeated_rows": "apart",
    "threshold": "model",
}
# A search by the accuracy of the nearest neighbour, with no reward for a small subset.
_NEAREST = {"classifier": "knn", "k": 1, "size_weight": 0.0}
_UNTUNED = {"optimizer_params": {"tune": False}}

PRESETS = {
    "imfo": Preset(
        protocol={
            **_PAPERS,
            "encoding": "sign",
            "size_weight": 0.01,
            "cv": 0.3,
            "population": 20,
            "iterations": 100,
            "validation": {"method": "holdout", "test_size": 0.3},
        },
        entrants={
            "imfo": {},
            "imfo as printed": {"optimizer": "imfo", "optimizer_params": {"greedy": False}},
            **_as_they_are("de gwo pso woa mfo"),
        },
        runs=20,
        equal_evaluations=True,
    ),
    "nofafs": Preset(
        # The paper's figures fit a search with the classifier that it reports. Its other one is `cart`.
        protocol={
            **_PAPERS,
            **_NEAREST,
            "classifier": "linear_svm",
            "C": 1,
            "encoding": "probability",
            "cv": "loo",
            "population": 25,
            "iterations": 100,
            "validation": {"method": "nested", "folds": 10},
        },
        entrants=_as_they_are("nofafs fafs psofs all_features"),
        runs=20,
        search_alone={"classifier": "knn", "C": None, "cv": "loo"},  # leave-one-out is part of its fitness
    ),
    "qpaco": Preset(
        protocol={
            **_PAPERS,
            **_NEAREST,
            "cv": 0.4,
            "population": 50,
            "iterations": 50,
            "validation": {"method": "holdout", "test_size": 0.4},
        },
        entrants={
            "qpaco": {},
            "qpaco xi 0.1": {"optimizer": "qpaco", "optimizer_params": {"xi": 0.1}},
            **_as_they_are("catfish_bpso ibgsa acofs abaco ifsfoa sbboa bga"),
        },
        runs=20,
    ),
    "svb_bpso": Preset(
        protocol={
            **_PAPERS,
            "fitness": "support_vector",
            "population": 20,
            "iterations": 100,
            "validation": {"method": "holdout", "test_size": 0.5},
        },
        entrants={
            **_as_they_are("svb_bpso bpso_svm"),
            "bpso_svm untuned": {"optimizer": "bpso_svm", "cv": 10, **_UNTUNED},
            "svm_rfe": {"optimizer_params": {"refit": False}},
            **_as_they_are("sv_rfe aicsa"),
        },
        runs=10,  # the paper has one, and seeds spread over several points
    ),
    "issa": Preset(
        protocol={
            **_PAPERS,
            "encoding": "sign",
            "select_features": False,
            "size_weight": 0.0,
            "population": 30,
            "iterations": 100,
            "validation": {"method": "nested", "folds": 5},
        },
        entrants={
            **_as_they_are("issa ssa"),
            "pso": {"population": 20, "iterations": 200},
            "plain svm": {"optimizer": "all_features", **_UNTUNED},
        },
        runs=1,
    ),
}


def method_defaults(paper: str, **changes: Any) -> Fields:
    """A paper's search without its metric and splits: run by name, a method is judged as any other is.

    `changes` are spec fields that replace the paper's.
    """
    preset = PRESETS[paper]
    left_out = {"metric", "validation", "cv", "repeated_rows", "threshold"}
    if "fitness" in changes or "size_weight" in changes:  # either one chooses the formula, so both give way
        left_out.update(["fitness", "size_weight"])
    kept = {name: value for name, value in preset.protocol.items() if name not in left_out}
    return {name: value for name, value in (kept | preset.search_alone | changes).items() if value is not None}
