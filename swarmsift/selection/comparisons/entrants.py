"""Turns the optimizers of a comparison into specs that share one model, fitness, budget and splits.

Under a preset they share its protocol, and each keeps the fitness and the budget that the paper gives it.
"""

from swarmsift.errors import InvalidInput, quoted
from swarmsift.models.registry import models
from swarmsift.optimizers.presets import PRESETS
from swarmsift.optimizers.registry import find
from swarmsift.selection.defaults import Fields, layered, neutral_defaults
from swarmsift.selection.spec import Role, Spec, fields_with
from swarmsift.tables.tasks import Classification, Regression

_MOST_EVALUATIONS = 10**9


def _parameter_names(task: str, model: str) -> list[str]:
    return models(task)[model].space.names if model in models(task) else []


def _common_fields(asked: Fields, names: list[str]) -> Fields:
    """A default on which all the optimizers agree stands. Where they differ, the neutral one does."""
    optimizers = [find(name) for name in names]
    selecting = [optimizer for optimizer in optimizers if optimizer.selects]
    each = [layered(asked, optimizer) for optimizer in selecting or optimizers]
    neutral = neutral_defaults()

    def agreed(*fields: str) -> Fields:
        all_agree = all(chosen[field] == each[0][field] for chosen in each for field in fields)
        return {field: (each[0] if all_agree else neutral)[field] for field in fields}

    common = agreed("fitness", "size_weight")
    for field in fields_with(Role.AGREED):
        common |= agreed(field)
    own_names = {
        name for task in (Classification, Regression) for name in _parameter_names(task.name, common["classifier"])
    }
    for field in set(fields_with(Role.PARAMETER)) - own_names:
        common.pop(field, None)
    evaluations = (
        asked.get("max_evaluations") or agreed("population")["population"] * agreed("iterations")["iterations"]
    )
    # An evaluation costs one method five fits and another 150, so the fits are capped too.
    budget = {"max_evaluations": min(evaluations, _MOST_EVALUATIONS), "iterations": None}
    return common | {"max_fits": "auto"} | asked | budget


def _paper_fields(asked: Fields) -> Fields:
    preset = PRESETS[asked["preset"]]
    if not preset.equal_evaluations:
        return asked
    chosen = preset.protocol | asked
    with_the_first_population = chosen["population"] * (chosen["iterations"] + 1)
    evaluations = asked.get("max_evaluations") or min(with_the_first_population, _MOST_EVALUATIONS)
    return asked | {"max_evaluations": evaluations, "iterations": None}


def paper_entrants(preset: str) -> dict[str, Spec]:
    """The methods that the paper compares, and random search as a control."""
    entrants: dict[str, Fields] = PRESETS[preset].entrants | {"random": {}}
    # A job applies the settings of an entrant that has its optimizer's name, below what the request asks.
    return {label: Spec.parse(own if "optimizer" in own else {"optimizer": label}) for label, own in entrants.items()}


def fair_specs(common: Spec, entrants: dict[str, Spec]) -> dict[str, Spec]:
    asked = common.asked()
    if "optimizer" in asked or "optimizer_params" in asked:
        detail = "spec: optimizer and optimizer_params belong in the list of optimizers."
        raise InvalidInput("unfair_comparison", detail)
    if "preset" in asked:
        shared = _paper_fields(asked)
        as_in_the_paper = PRESETS[asked["preset"]].entrants
    else:
        shared = _common_fields(asked, [own.optimizer or "auto" for own in entrants.values()])
        as_in_the_paper = {}
    specs = {}
    for label, own in entrants.items():
        fields = own.asked()
        for name in fields_with(Role.SHARED):
            if name in fields and fields[name] not in (shared.get(name), as_in_the_paper.get(label, {}).get(name)):
                detail = f"optimizers: {quoted(label)} sets its own {name}, which all must share. Move it to spec."
                raise InvalidInput("unfair_comparison", detail)
        tunes_only = {} if find(own.optimizer or "auto").selects else {"select_features": None}
        specs[label] = Spec.parse(shared | tunes_only | fields)
    return specs
