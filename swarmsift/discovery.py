"""Finds the models, metrics and optimizers, so that adding one takes a file and no edit elsewhere."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from typing import Any

from swarmsift.errors import InvalidInput, quoted


def classes_in(package_name: str, base: type) -> Iterator[type]:
    """The subclasses of `base` that the package's modules define and give a `name`."""
    package = importlib.import_module(package_name)
    for found in pkgutil.iter_modules(package.__path__, prefix=f"{package_name}."):
        for member in vars(importlib.import_module(found.name)).values():
            if not (isinstance(member, type) and issubclass(member, base)):
                continue
            defined_here = f"{member.__module__}.".startswith(f"{found.name}.")
            if defined_here and "name" in vars(member):
                yield member


def by_name(classes: Iterable[Any]) -> dict[str, Any]:
    """One instance of each class, sorted by name. Two classes may not share a name."""
    instances: dict[str, Any] = {}
    for defined in classes:
        if defined.name in instances:
            modules = f"{type(instances[defined.name]).__module__} and {defined.__module__}"
            raise InvalidInput("name_clash", f"{modules} both define {quoted(defined.name)}. Rename or remove one.")
        instances[defined.name] = defined()
    return dict(sorted(instances.items()))
