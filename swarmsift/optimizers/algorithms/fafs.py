"""Firefly feature selection: each firefly moves towards every brighter one."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from swarmsift.compiled import kernel
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Setup
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict


class Decoding(Strict):
    threshold: float | None = Field(
        0.5,  # as in the NOFAFS paper's example
        gt=0,
        lt=1,
        description="Select a feature above this. Null draws anew for each bit, which makes the search nearly random.",
    )


# The defaults of alpha, beta0 and gamma are those of the NOFAFS paper.
class Params(Decoding):
    alpha: float = Field(0.2, ge=0, le=10, description="The size of the random step.")
    beta0: float = Field(1.0, ge=0, le=10, description="Attraction at distance 0.")
    absorption: Annotated[float, Field(ge=0)] | Literal["1/D"] = Field(
        1.0, description="The paper's gamma. At 1, attraction all but vanishes past about 30 features."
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
    """`moved` starts as a copy of `flies`. A firefly is drawn to where the others were before any moved."""
    count, dimension = flies.shape
    for i in range(count):
        fly = moved[i]
        is_brightest = True
        for j in range(count):
            if fitness[j] < fitness[i]:
                is_brightest = False
                squared_distance = 0.0
                for d in range(dimension):
                    squared_distance += (flies[j, d] - fly[d]) ** 2
                attraction = beta0 * np.exp(-absorption * squared_distance)
                for d in range(dimension):
                    position = fly[d] + attraction * (flies[j, d] - fly[d]) + alpha * (rng.random() - 0.5)
                    fly[d] = min(max(position, 0.0), 1.0)
        if is_brightest:
            for d in range(dimension):
                position = fly[d] + alpha * (rng.random() - 0.5)
                fly[d] = min(max(position, 0.0), 1.0)


def moved_flies(flies: np.ndarray, fitness: np.ndarray, rng: np.random.Generator, params: Params) -> np.ndarray:
    """For each brighter firefly j, at distance d: x += beta0 exp(-gamma d^2) (x_j - x) + alpha (r - 0.5).

    The brightest takes only the random step.
    """
    absorption = 1 / flies.shape[1] if params.absorption == "1/D" else params.absorption
    moved = flies.copy()
    _fly(flies, fitness, params.alpha, params.beta0, absorption, rng, moved)
    return moved


def evaluate(search: Search, flies: np.ndarray) -> np.ndarray:
    """Fireflies live in the unit box, whatever the encoding, so they are stretched to the search's box."""
    return search.evaluate(search.lower + flies * (search.upper - search.lower))


class DecodedByThreshold(Optimizer):
    """What the methods of the NOFAFS paper share."""

    defaults = method_defaults("nofafs")

    def setup(self, params: Decoding) -> Setup:
        return Setup(threshold=params.threshold)


class FireflyMethod(DecodedByThreshold):
    has_kernels = True


class Fafs(FireflyMethod):
    name = "fafs"
    title = "Firefly feature selection (FAFS)"
    citation = "Yang 2009"
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        flies = rng.random((search.population, search.dimension))
        fitness = evaluate(search, flies)
        for _ in search.iterations():
            flies = moved_flies(flies, fitness, rng, params)
            fitness = evaluate(search, flies)
