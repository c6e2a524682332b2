"""Firefly feature selection: each firefly moves towards every brighter one."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from swarmsift.compiled import kernel
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Setup
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    alpha: float = Field(0.2, ge=0, le=10, description="The size of the random step.")
    beta0: float = Field(1.0, ge=0, le=10, description="Attraction at distance 0.")
    absorption: Annotated[float, Field(ge=0)] | Literal["1/D"] = Field(
        1.0, description="The paper's gamma. At 1, attraction all but vanishes past about 30 features."
    )
    threshold: float | None = Field(
        None, gt=0, lt=1, description="Select a feature above this, in place of a fresh draw for each bit."
    )


@kernel
def _fly(
    flies: np.ndarray,
    fitness: np.ndarray,
    alpha: float,
    beta0: float,
    absorption: float,
    rng: np.random.Generator,
    moved: np.ndarray,
) -> None:
    for i in range(len(flies)):
        fly, attracted = moved[i], False
        for j in range(len(flies)):
            if fitness[j] < fitness[i]:
                squared, attracted = 0.0, True
                for at in range(len(fly)):
                    squared += (flies[j, at] - fly[at]) ** 2
                pull = beta0 * np.exp(-absorption * squared)
                for at in range(len(fly)):
                    fly[at] = min(
                        max(fly[at] + pull * (flies[j, at] - fly[at]) + alpha * (rng.random() - 0.5), 0.0), 1.0
                    )
        if not attracted:
            for at in range(len(fly)):
                fly[at] = min(max(fly[at] + alpha * (rng.random() - 0.5), 0.0), 1.0)


def flown(flies: np.ndarray, fitness: np.ndarray, rng: np.random.Generator, params: Params) -> np.ndarray:
    """Fireflies live in the unit box, whatever the encoding."""
    moved, absorption = flies.copy(), 1 / flies.shape[1] if params.absorption == "1/D" else params.absorption
    _fly(flies, fitness, params.alpha, params.beta0, absorption, rng, moved)
    return moved


def score(search: SubsetSearch, flies: np.ndarray) -> np.ndarray:
    return search.evaluate(search.lower + flies * (search.upper - search.lower))


class Fafs(Optimizer):
    name = "fafs"
    title = "Firefly feature selection (FAFS)"
    citation = "Yang 2009"
    defaults = method_defaults("nofafs")
    params = Params
    has_kernels = True

    def setup(self, params: Params) -> Setup:
        return Setup(threshold=params.threshold)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        flies = rng.random((search.population, search.dimension))
        fitness = score(search, flies)
        for _ in search.iterations():
            flies = flown(flies, fitness, rng, params)
            fitness = score(search, flies)
