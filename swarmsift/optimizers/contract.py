"""What every optimizer provides.

A subclass with a `name` is found by itself in a file under `algorithms/`, or in another package through an entry
point of the group `swarmsift.optimizers`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from swarmsift.models.contract import Model
from swarmsift.schemas import Strict

from .problem import Setup
from .search import Budget


class NoParams(Strict):
    pass


class Optimizer(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    citation: ClassVar[str] = ""
    defaults: ClassVar[Mapping[str, Any]] = {}  # of spec fields
    owns_its_fitness: ClassVar[bool] = False  # the formula in its defaults defines it, so no preset replaces that
    params: ClassVar[type[Strict]] = NoParams  # the schema of `optimizer_params`

    # What it requires. A job that asks for anything else is refused before it starts.
    needs_classes: ClassVar[str | None] = None  # why, as in "it measures how far apart the classes lie"
    selects: ClassVar[bool] = True  # false when it only tunes parameters
    masks_only: ClassVar[bool] = False  # it has nothing to search when select_features is false
    least_population: ClassVar[int] = 1
    most_columns: ClassVar[int] = 1_000_000
    auto_columns: ClassVar[int | str] = 10_000  # what `prefilter: auto` keeps

    auto_scalings: ClassVar[tuple[str, ...]] = ("standard", "quantile")  # what `scaling: auto` tries, likeliest first
    chooses_scaling: ClassVar[bool] = False  # under `scaling: auto`; for the others it is chosen on all features
    tunes_by_climbing: ClassVar[bool] = False  # so must the baseline and the judges be, or they would differ by that
    converges: ClassVar[bool] = True  # its answer is its fittest candidate, so the best fitness over time tells of it
    has_kernels: ClassVar[bool] = False  # a worker compiles them before it takes a job

    def why_not(self, model: Model) -> str | None:
        """The end of a sentence that starts with its name, if it cannot work with this model."""
        return None

    def expected_evaluations(self, budget: Budget) -> float:
        """Its cost, by which a quick job is told from a long one."""
        return budget.planned_evaluations

    def setup(self, params: Any) -> Setup:
        """How its handle must differ from the usual one. A handle cannot be changed once it is made."""
        return Setup()

    @abstractmethod
    def run(self, search: Any, rng: np.random.Generator, params: Any) -> None:
        """Evaluate candidates through `search`, a `SubsetSearch`, until done or until it raises Stop.

        The best of them is the answer. Draw from `rng` alone, so that a seed repeats the search.
        """
