"""Finds the optimizers: every function under `algorithms/` that carries the `optimizer` decorator."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.schemas import Strict

from . import algorithms

Function = TypeVar("Function", bound=Callable[..., None])


class NoParams(Strict):
    pass


@dataclass(frozen=True, kw_only=True)
class Optimizer:
    name: str
    run: Callable[..., None]  # (search, generator, params)
    title: str
    citation: str
    defaults: dict[str, Any]
    params: type[Strict] = NoParams
    selects: bool = True
    masks_only: bool = False  # it has nothing to search when select_features is false
    classifiers: tuple[str, ...] = ("svm", "linear_svm", "knn", "cart")
    least_population: int = 1
    chooses_scaling: bool = False  # under `scaling: auto`; for the others it is chosen on all features
    auto_columns: int | str = 10_000  # what `prefilter: auto` keeps
    most_columns: int = 1_000_000
    auto_rows: int = 6_000


_registered: dict[str, Optimizer] = {}


def optimizer(**facts: Any) -> Callable[[Function], Function]:
    """Register a function under the name of its module."""

    def register(function: Function) -> Function:
        name = function.__module__.rpartition(".")[2]
        _registered[name] = Optimizer(name=name, run=function, **facts)
        return function

    return register


@cache
def optimizers() -> dict[str, Optimizer]:
    for module in pkgutil.iter_modules(algorithms.__path__):
        importlib.import_module(f"{algorithms.__name__}.{module.name}")
    return dict(sorted(_registered.items()))


def find(name: str) -> Optimizer:
    if name not in optimizers():
        known = listing(optimizers(), most=100)
        raise InvalidInput("unknown_optimizer", f"optimizer: there is no {quoted(name)}. Choose from {known}.")
    return optimizers()[name]
