"""Fills in a spec's defaults. The request outranks its preset, the preset the optimizer, and that the neutral ones."""

from typing import Any

import numpy as np

from swarmsift.errors import Incompatible, InvalidInput, listing, quoted
from swarmsift.metrics.contract import Metric
from swarmsift.metrics.registry import metrics, metrics_of
from swarmsift.models.contract import Model
from swarmsift.models.registry import models
from swarmsift.models.space import Bounds, Parameter
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import PRESETS
from swarmsift.optimizers.registry import find
from swarmsift.tables.tasks import Classification, Task

from .spec import Role, SettledSpec, Spec, Validation, fields_with

_NESTED_UP_TO_ROWS = 5_000
_FEWEST_ROWS_OF_A_CLASS_FOR_A_HOLDOUT = 100  # it tests 20 of them
Fields = dict[str, Any]


def neutral_defaults() -> Fields:
    return SettledSpec().model_dump()


def optimizer_of(asked: Fields) -> Optimizer:
    return find(asked.get("optimizer") or asked.get("preset") or "auto")


def _preset_layers(asked: Fields, optimizer: Optimizer) -> list[Fields]:
    """The protocol, then what the paper does otherwise for this optimizer."""
    if "preset" not in asked:
        return []
    preset = PRESETS[asked["preset"]]
    formula = ("fitness", "size_weight") if optimizer.owns_its_fitness else ()
    own_fitness = {name: optimizer.defaults[name] for name in formula if name in optimizer.defaults}
    return [preset.protocol, own_fitness, preset.entrants.get(optimizer.name, {})]


def layered(asked: Fields, optimizer: Optimizer) -> Fields:
    chosen = neutral_defaults() | {"optimizer": optimizer.name}
    for layer in (optimizer.defaults, *_preset_layers(asked, optimizer), asked):
        params = chosen["optimizer_params"] | layer.get("optimizer_params", {})
        chosen.update(layer, optimizer_params=params)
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


def _settle_parameters(chosen: Fields, asked: Fields, model: Model, target_spread: float) -> None:
    parameters = dict(model.space.for_spread(target_spread).parameters)
    for name in fields_with(Role.PARAMETER):
        if name in parameters:
            chosen[name] = _checked_bounds(name, chosen[name], parameters.pop(name))
        elif name in asked:
            detail = f"{name}: classifier {model.name} has no such parameter. Leave it out or change classifier."
            raise Incompatible(detail)
        else:
            chosen[name] = None
    for name in asked.get("classifier_params", {}):
        if name not in parameters:
            known = listing(parameters) or "none"
            raise Incompatible(f"classifier_params: {quoted(name)} is not among those of {model.name} ({known}).")
    chosen["classifier_params"] = {
        name: _checked_bounds(f"classifier_params.{name}", chosen["classifier_params"].get(name), parameter)
        for name, parameter in parameters.items()
    }


def _settle_optimizer(chosen: Fields, asked: Fields, optimizer: Optimizer) -> None:
    name = optimizer.name
    if not optimizer.selects:
        if asked.get("select_features"):
            raise Incompatible(f"select_features: {name} only tunes parameters.")
        chosen["select_features"] = False
    if optimizer.masks_only:
        if asked.get("select_features") is False:
            raise Incompatible(f"select_features: {name} searches subsets only. To tune alone, use all_features.")
        chosen["select_features"] = True
    if chosen["population"] < optimizer.least_population:
        raise Incompatible(f"population: {name} needs at least {optimizer.least_population}.")
    if chosen["fitness"] == "affinity" and optimizer.defaults.get("fitness") != "affinity":
        raise Incompatible(f"fitness: affinity is a filter's score, which {name} does not compute.")
    if chosen["max_fits"] == "auto" and not chosen["max_evaluations"]:
        raise Incompatible("max_fits: auto follows max_evaluations, which is not set.")
    chosen["optimizer_params"] = optimizer.params.parse(chosen["optimizer_params"], ("optimizer_params",)).model_dump()
    if chosen["prefilter"] == "auto":
        chosen["prefilter"] = optimizer.auto_columns


def _settle_rows(chosen: Fields, model: Model) -> None:
    if chosen["max_search_rows"] == "auto":
        chosen["max_search_rows"] = model.most_search_rows
    if chosen["max_fit_rows"] == "auto":
        chosen["max_fit_rows"] = model.most_fit_rows


def _settle_metric(chosen: Fields, asked: Fields, task: Task, truth: np.ndarray) -> None:
    """A preset's metric gives way if it is for the other task."""
    name = chosen["metric"]
    if name != "auto" and metrics()[name].task == task.name:
        return
    if asked.get("metric", "auto") != "auto":
        known = listing(metric.name for metric in metrics_of(task.name) if metric.searchable)
        raise Incompatible(f"metric: {name} is not for {task.name}. Choose from {known}.")
    chosen["metric"] = task.default_metric(truth)


def _settle_classes(chosen: Fields, task: Task) -> None:
    """Refuses what only classes, or only two of them, can mean."""
    if not isinstance(task, Classification):
        for field, given in asked_of_classes(chosen).items():
            if given:
                raise Incompatible(f"{field} needs classes, and this job is a regression. Leave it out.")
        return
    if asked_of_classes(chosen)["threshold"] and task.positive is None:
        raise Incompatible(f"threshold needs two classes, and the target has {len(task.classes)}. Leave it out.")
    chosen["positive_label"] = task.positive_label


def asked_of_classes(fields: Fields) -> dict[str, bool]:
    """Whether each field that makes sense for classes alone is set."""
    return {
        "positive_label": fields.get("positive_label") is not None,
        "threshold": isinstance(fields.get("threshold"), float),
        "class_weight": fields.get("class_weight") == "balanced",
    }


def model_for(task: Task, name: str) -> Model:
    if name not in models(task.name):
        raise Incompatible(f"classifier: {name} cannot do {task.name}. Choose from {listing(models(task.name))}.")
    return models(task.name)[name]


def _settle_class_weight(chosen: Fields, model: Model) -> None:
    if chosen["class_weight"] == "auto":
        balanced = model.has_class_weights and metrics()[chosen["metric"]].balances_classes
        chosen["class_weight"] = "balanced" if balanced else "none"
    elif chosen["class_weight"] == "balanced" and not model.has_class_weights:
        raise Incompatible(f"class_weight: {model.name} has no class weights. Use none, or another classifier.")


def _holdout_will_do(truth: np.ndarray, metric: Metric) -> bool:
    """Not if a few test rows of a rare class would sway the metric. A class of one row is never tested."""
    if len(truth) <= _NESTED_UP_TO_ROWS:
        return False
    if not metric.balances_classes:
        return True
    sizes = np.bincount(truth)
    return bool(sizes[sizes > 1].min() >= _FEWEST_ROWS_OF_A_CLASS_FOR_A_HOLDOUT)


def _settled_validation(asked: Fields, holdout_will_do: bool, ordered: bool) -> Validation:
    validation = Validation.model_validate(asked)
    if validation.method == "auto":
        validation.method = "holdout" if holdout_will_do else "nested"
    if validation.method == "nested":
        validation.folds = validation.folds or 5
    if validation.method == "holdout":
        validation.test_size = validation.test_size or 0.2
    if validation.method in ("nested", "holdout"):
        validation.repeats = validation.repeats or 1
    if ordered and (validation.repeats or 1) > 1:
        raise Incompatible("validation.repeats: under order_by there is only one way to split the rows. Leave it out.")
    return validation


def settle(spec: Spec, target: str, task: Task, truth: np.ndarray) -> SettledSpec:
    asked = spec.asked()
    optimizer = optimizer_of(asked)
    chosen = layered(asked, optimizer)
    chosen.update(target=target, task=task.name)
    if optimizer.needs_classes and not isinstance(task, Classification):
        raise Incompatible(f"optimizer: {optimizer.name} cannot do {task.name}: {optimizer.needs_classes}.")
    model = model_for(task, chosen["classifier"])
    if reason := optimizer.why_not(model):
        raise Incompatible(f"classifier: {optimizer.name} {reason}")
    _settle_metric(chosen, asked, task, truth)
    _settle_classes(chosen, task)
    _settle_parameters(chosen, asked, model, task.spread(truth))
    _settle_optimizer(chosen, asked, optimizer)
    _settle_rows(chosen, model)
    _settle_class_weight(chosen, model)
    holdout_will_do = _holdout_will_do(truth, metrics()[chosen["metric"]])
    chosen["validation"] = _settled_validation(chosen["validation"], holdout_will_do, chosen["order_by"] is not None)
    for judge in chosen["validation"].classifiers:
        model_for(task, judge)
    return SettledSpec.parse(chosen)
