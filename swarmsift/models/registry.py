"""The models, by name."""

from functools import cache

from swarmsift.discovery import by_name, classes_in

from .contract import Model


@cache
def models() -> dict[str, Model]:
    return by_name(classes_in("swarmsift.models", Model))
