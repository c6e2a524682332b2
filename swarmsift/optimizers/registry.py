"""The optimizers, by name: those under `algorithms/`, and those that installed packages offer."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from swarmsift.discovery import by_name, classes_in
from swarmsift.errors import InvalidInput, listing, quoted

from .contract import Optimizer

ENTRY_POINT_GROUP = "swarmsift.optimizers"


def _load(entry_point: EntryPoint) -> type:
    subject = f"The plug-in {quoted(entry_point.name)} ({entry_point.value})"
    try:
        loaded = entry_point.load()
    except Exception as error:
        raise InvalidInput("invalid_plugin", f"{subject} cannot be imported: {error}") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Optimizer)):
        raise InvalidInput("invalid_plugin", f"{subject} must be a subclass of {Optimizer.__module__}.Optimizer.")
    if getattr(loaded, "name", None) != entry_point.name:
        raise InvalidInput("invalid_plugin", f"{subject} must have that `name` too.")
    return loaded


@cache
def optimizers() -> dict[str, Optimizer]:
    built_in = classes_in("swarmsift.optimizers.algorithms", Optimizer)
    return by_name([*built_in, *map(_load, entry_points(group=ENTRY_POINT_GROUP))])


def converges(name: str) -> bool:
    """Whether its history is worth a chart. A plug-in that has been removed since its job is taken to."""
    return name not in optimizers() or optimizers()[name].converges


def find(name: str) -> Optimizer:
    if name not in optimizers():
        known = listing(optimizers(), most=100)
        raise InvalidInput("unknown_optimizer", f"optimizer: there is no {quoted(name)}. Choose from {known}.")
    return optimizers()[name]
