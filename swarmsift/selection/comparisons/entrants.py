"""Turns the optimizers of a comparison into specs that share one classifier, fitness, budget and splits."""

from typing import Any

from swarmsift.errors import InvalidInput, quoted
from swarmsift.optimizers.registry import find
from swarmsift.selection.defaults import NEUTRAL_DEFAULTS, layered
from swarmsift.selection.spec import Spec

_AGREED_OR_NEUTRAL = ("classifier", "k", "select_features", "cv", "scaling", "max_search_rows")
_SHARED = {
    *("target", "preset", "classifier", "metric", "class_weight", "positive_label", "fitness", "size_weight"),
    *("iterations", "max_evaluations", "time_limit_s", "cv", "validation", "seed", "group_by", "order_by"),
    *("max_search_rows", "max_fit_rows", "exclude", "feature_costs"),
}


def _shared_fields(asked: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """A default on which all the optimizers agree stands. Where they differ, the neutral one does."""
    each = [layered(asked, find(name)) for name in [name for name in names if find(name).selects] or names]

    def agreed(*fields: str) -> dict[str, Any]:
        same = all(chosen[field] == each[0][field] for chosen in each for field in fields)
        return {field: each[0][field] if same else NEUTRAL_DEFAULTS.get(field) for field in fields}

    shared = agreed("fitness", "size_weight")
    for field in _AGREED_OR_NEUTRAL:
        shared |= agreed(field)
    if shared["classifier"] != "knn":
        del shared["k"]
    if not (budget := asked.get("max_evaluations")):
        budget = agreed("population")["population"] * agreed("iterations")["iterations"]
    return shared | asked | {"max_evaluations": min(budget, 10**9), "iterations": None}


def fair_specs(common: Spec, contenders: dict[str, Spec]) -> dict[str, Spec]:
    asked = common.model_dump(exclude_none=True, include=set(Spec.model_fields))
    if "optimizer" in asked or "optimizer_params" in asked:
        raise InvalidInput(
            "unfair_comparison", "spec: optimizer and optimizer_params belong in the list of optimizers."
        )
    shared, specs = _shared_fields(asked, [own.optimizer or "auto" for own in contenders.values()]), {}
    for label, own in contenders.items():
        fields = own.model_dump(exclude_none=True)
        if differing := [name for name, value in fields.items() if name in _SHARED and value != shared.get(name)]:
            detail = f"optimizers: {quoted(label)} sets its own {differing[0]}, which all must share. Move it to spec."
            raise InvalidInput("unfair_comparison", detail)
        tunes_only = {} if find(own.optimizer or "auto").selects else {"select_features": None}
        specs[label] = Spec.parse(shared | tunes_only | fields)
    return specs
