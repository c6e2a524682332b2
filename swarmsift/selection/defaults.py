"""Fills in a spec's defaults. The request outranks its preset, the preset the optimizer, and that the neutral ones."""

from typing import Any

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.metrics.registry import metrics
from swarmsift.models.contract import Model
from swarmsift.models.registry import models
from swarmsift.models.space import Bounds, Parameter
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import PRESETS
from swarmsift.optimizers.registry import find
from swarmsift.tables.tasks import Classification

from .spec import Role, SettledSpec, Spec, Validation, fields_with

_NESTED_UP_TO_ROWS = 5_000
_MOST_SEARCH_ROWS = 6_000
Fields = dict[str, Any]


def _mismatch(detail: str) -> InvalidInput:
    return InvalidInput("incompatible_settings", detail)


def neutral_defaults() -> Fields:
    return SettledSpec().model_dump()


def layered(asked: Fields, optimizer: Optimizer) -> Fields:
    chosen = neutral_defaults()
    for layer in (optimizer.defaults, PRESETS.get(asked.get("preset", ""), {}), asked):
        chosen.update(layer)
        if "size_weight" in layer:
            chosen["fitness"] = "weighted"
    if chosen["fitness"] != "weighted":
        chosen["size_weight"] = None
    if "max_evaluations" in asked and "iterations" not in asked:
        chosen["iterations"] = None
    return chosen


def parameter_bounds(spec: SettledSpec) -> dict[str, Bounds]:
    """Of all the model's parameters, whichever field holds them."""
    own_fields = {name: getattr(spec, name) for name in fields_with(Role.PARAMETER)}
    return {name: bounds for name, bounds in own_fields.items() if bounds is not None} | spec.classifier_params


def _checked_bounds(field: str, bounds: Bounds | None, parameter: Parameter) -> Bounds:
    if bounds is None:
        return [parameter.low, parameter.high]
    lowest, highest = parameter.limits
    if np.min(bounds) < lowest or np.max(bounds) > highest:
        raise InvalidInput("invalid_field", f"{field}: it must lie between {lowest:g} and {highest:g}.")
    if parameter.integer and np.any(np.mod(bounds, 1)):
        raise InvalidInput("invalid_field", f"{field}: it must be a whole number.")
    return bounds


def _settle_parameters(chosen: Fields, asked: Fields, model: Model) -> None:
    parameters = dict(model.space.parameters)
    for name in fields_with(Role.PARAMETER):
        if name in parameters:
            chosen[name] = _checked_bounds(name, chosen[name], parameters.pop(name))
        elif name in asked:
            detail = f"{name}: classifier {model.name} has no such parameter. Leave it out or change classifier."
            raise _mismatch(detail)
        else:
            chosen[name] = None
    for name in asked.get("classifier_params", {}):
        if name not in parameters:
            known = listing(parameters) or "none"
            raise _mismatch(f"classifier_params: {quoted(name)} is not among those of {model.name} ({known}).")
    chosen["classifier_params"] = {
        name: _checked_bounds(f"classifier_params.{name}", chosen["classifier_params"].get(name), parameter)
        for name, parameter in parameters.items()
    }


def _settle_optimizer(chosen: Fields, asked: Fields, optimizer: Optimizer) -> None:
    name = optimizer.name
    if not optimizer.selects:
        if asked.get("select_features"):
            raise _mismatch(f"select_features: {name} only tunes parameters.")
        chosen["select_features"] = False
    if optimizer.masks_only:
        if asked.get("select_features") is False:
            raise _mismatch(f"select_features: {name} searches subsets only. To tune alone, use all_features.")
        chosen["select_features"] = True
    if chosen["population"] < optimizer.least_population:
        raise _mismatch(f"population: {name} needs at least {optimizer.least_population}.")
    if chosen["fitness"] == "affinity" and optimizer.defaults.get("fitness") != "affinity":
        raise _mismatch(f"fitness: affinity is a filter's score, which {name} does not compute.")
    if chosen["max_fits"] == "auto" and not chosen["max_evaluations"]:
        raise _mismatch("max_fits: auto follows max_evaluations, which is not set.")
    chosen["optimizer_params"] = optimizer.params.parse(chosen["optimizer_params"], ("optimizer_params",)).model_dump()
    if chosen["prefilter"] == "auto":
        chosen["prefilter"] = optimizer.auto_columns
    if chosen["max_search_rows"] == "auto":
        chosen["max_search_rows"] = _MOST_SEARCH_ROWS


def _settle_class_weight(chosen: Fields, model: Model) -> None:
    if chosen["class_weight"] == "auto":
        balanced = model.has_class_weights and metrics()[chosen["metric"]].balances_classes
        chosen["class_weight"] = "balanced" if balanced else "none"
    elif chosen["class_weight"] == "balanced" and not model.has_class_weights:
        raise _mismatch(f"class_weight: {model.name} has no class weights. Use none, or another classifier.")


def _settled_validation(asked: Fields, n_rows: int) -> Validation:
    validation = Validation.model_validate(asked)
    if validation.method == "auto":
        validation.method = "nested" if n_rows <= _NESTED_UP_TO_ROWS else "holdout"
    if validation.method == "nested":
        validation.folds = validation.folds or 5
    if validation.method == "holdout":
        validation.test_size = validation.test_size or 0.2
    return validation


def settle(spec: Spec, target: str, task: Classification, truth: np.ndarray) -> SettledSpec:
    asked = spec.asked()
    optimizer = find(asked.get("optimizer", "auto"))
    chosen = layered(asked, optimizer)
    model = models()[chosen["classifier"]]
    if reason := optimizer.why_not(model, task.name):
        raise _mismatch(f"classifier: {optimizer.name} {reason}")
    chosen["target"] = target
    chosen["positive_label"] = task.positive_label
    if chosen["metric"] == "auto":
        chosen["metric"] = task.default_metric(truth)
    _settle_parameters(chosen, asked, model)
    _settle_optimizer(chosen, asked, optimizer)
    _settle_class_weight(chosen, model)
    chosen["validation"] = _settled_validation(chosen["validation"], len(truth))
    return SettledSpec.parse(chosen)
