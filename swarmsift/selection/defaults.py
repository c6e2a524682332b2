"""Fills in a spec's defaults. The request outranks its preset, and the preset the optimizer."""

import secrets
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.models.space import DEFAULT_RANGES, Bounds
from swarmsift.optimizers.presets import PRESETS
from swarmsift.optimizers.registry import Optimizer, find
from swarmsift.tables.table import label_key

from .spec import Spec, Validation

_NESTED_UP_TO_ROWS = 5_000
NEUTRAL_DEFAULTS: dict[str, Any] = {
    "classifier": "svm",
    "select_features": True,
    "metric": "auto",
    "class_weight": "auto",
    "size_weight": 0.01,
    "encoding": "sign",
    "population": 20,
    "iterations": 100,
    "time_limit_s": 3600.0,
    "cv": 5,
    "prefilter": "auto",
    "max_search_rows": "auto",
    "max_fit_rows": 30_000,
    "validation": {},
    "always_include": [],
    "exclude": [],
    "min_features": 1,
    "feature_costs": {},
    "scaling": "minmax",
}


@dataclass(frozen=True)
class Settled:
    """A spec with nothing left open. Sent again, it repeats the job."""

    target: str
    preset: str | None
    optimizer: str
    optimizer_params: dict[str, Any]
    classifier: str
    C: Bounds | None
    gamma: Bounds | None
    k: Bounds | None
    select_features: bool
    metric: str
    class_weight: str
    positive_label: str | None
    fitness: str
    size_weight: float | None
    encoding: str
    population: int
    iterations: int | None
    max_evaluations: int | None
    time_limit_s: float
    cv: int | float | str
    prefilter: int | str
    max_search_rows: int
    max_fit_rows: int
    validation: Validation
    group_by: str | None
    order_by: str | None
    always_include: list[str]
    exclude: list[str]
    min_features: int
    max_features: int | None
    feature_costs: dict[str, float]
    max_cost: float | None
    scaling: str
    seed: int

    def as_spec(self) -> Spec:
        return Spec.model_validate(vars(self))


def _mismatch(detail: str) -> InvalidInput:
    return InvalidInput("incompatible_settings", detail)


def layered(asked: dict[str, Any], method: Optimizer) -> dict[str, Any]:
    chosen: dict[str, Any] = dict.fromkeys(field.name for field in fields(Settled))
    for layer in (NEUTRAL_DEFAULTS, method.defaults, PRESETS.get(asked.get("preset", ""), {}), asked):
        chosen |= layer
        if "size_weight" in layer:
            chosen["fitness"] = "weighted"
    if chosen["fitness"] != "weighted":
        chosen["size_weight"] = None
    if "max_evaluations" in asked and "iterations" not in asked:
        chosen["iterations"] = None
    return chosen


def _settle_classifier(chosen: dict[str, Any], asked: dict[str, Any], method: Optimizer) -> None:
    classifier = chosen["classifier"]
    if classifier not in method.classifiers:
        raise _mismatch(
            f"classifier: {method.name} works from the support vectors of {listing(method.classifiers)}, "
            f"so it cannot use {classifier}."
        )
    for name in ("C", "gamma", "k"):
        if name in DEFAULT_RANGES[classifier]:
            inherited = chosen[name] if name in asked or classifier != "linear_svm" else None
            chosen[name] = inherited or DEFAULT_RANGES[classifier][name]
        elif name in asked:
            raise _mismatch(
                f"{name}: classifier {classifier} has no such parameter. Leave it out or change classifier."
            )
        else:
            chosen[name] = None


def _settle_method(chosen: dict[str, Any], asked: dict[str, Any], method: Optimizer) -> None:
    if not method.selects:
        if asked.get("select_features"):
            raise _mismatch(f"select_features: {method.name} only tunes parameters.")
        chosen["select_features"] = False
    if method.masks_only:
        if asked.get("select_features") is False:
            raise _mismatch(f"select_features: {method.name} searches subsets only. To tune alone, use all_features.")
        chosen["select_features"] = True
    if chosen["population"] < method.least_population:
        raise _mismatch(f"population: {method.name} needs at least {method.least_population}.")
    if chosen["fitness"] == "affinity" and method.defaults.get("fitness") != "affinity":
        raise _mismatch(f"fitness: affinity is a filter's score, which {method.name} does not compute.")
    chosen["optimizer_params"] = method.params.parse(
        chosen["optimizer_params"] or {}, ("optimizer_params",)
    ).model_dump()
    if chosen["prefilter"] == "auto":
        chosen["prefilter"] = method.auto_columns
    if chosen["max_search_rows"] == "auto":
        chosen["max_search_rows"] = method.auto_rows


def _settle_metric(chosen: dict[str, Any], classes: list[str], sizes: np.ndarray) -> None:
    if chosen["metric"] == "auto":
        chosen["metric"] = "balanced_accuracy" if 4 * sizes.min() < sizes.max() else "accuracy"
    if chosen["class_weight"] == "auto":
        chosen["class_weight"] = (
            "none" if chosen["metric"] == "accuracy" or chosen["classifier"] == "knn" else "balanced"
        )
    elif chosen["class_weight"] == "balanced" and chosen["classifier"] == "knn":
        raise _mismatch(
            "class_weight: knn counts neighbours and has no class weights. Use none, or another classifier."
        )
    label = chosen["positive_label"]
    if label is None:
        chosen["positive_label"] = classes[int(sizes[1] <= sizes[0])] if len(classes) == 2 else None
        return
    by_key = {label_key(name): name for name in classes}
    if label_key(label) not in by_key:
        raise InvalidInput(
            "unknown_label",
            f"positive_label: there is no {quoted(label)}. The labels are {listing(classes)}.",
        )
    if len(classes) > 2:
        raise _mismatch(f"positive_label needs two classes, and the target has {len(classes)}. Leave it out.")
    chosen["positive_label"] = by_key[label_key(label)]


def _settle_validation(asked: dict[str, Any], n_rows: int) -> Validation:
    validation = Validation.model_validate(asked)
    if validation.method == "auto":
        validation.method = "nested" if n_rows <= _NESTED_UP_TO_ROWS else "holdout"
    if validation.method == "nested":
        validation.folds = validation.folds or 5
    if validation.method == "holdout":
        validation.test_size = validation.test_size or 0.2
    return validation


def settle(spec: Spec, target: str, classes: list[str], sizes: np.ndarray) -> Settled:
    asked = spec.model_dump(exclude_none=True, include=set(Spec.model_fields))
    method = find(asked.get("optimizer", "auto"))
    chosen = layered(asked, method)
    chosen.update(target=target, optimizer=method.name)
    _settle_classifier(chosen, asked, method)
    _settle_method(chosen, asked, method)
    _settle_metric(chosen, classes, sizes)
    chosen["validation"] = _settle_validation(chosen["validation"], int(sizes.sum()))
    if chosen["seed"] is None:
        chosen["seed"] = secrets.randbelow(2**31)
    return Settled(**chosen)
