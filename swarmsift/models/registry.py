"""The models, by task and name."""

from functools import cache

from swarmsift.discovery import by_name, classes_in

from .contract import Model


@cache
def _classes() -> list:
    return list(classes_in("swarmsift.models", Model))


@cache
def models(task: str) -> dict[str, Model]:
    return by_name(defined for defined in _classes() if task in defined.tasks)


def model_names() -> list[str]:
    return sorted({defined.name for defined in _classes()})
