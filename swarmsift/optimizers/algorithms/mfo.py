"""Moth-flame optimisation: each moth spirals round one of the best positions found."""

import numpy as np
from pydantic import Field

from ..presets import method_defaults
from ..registry import optimizer
from ..search import Search
from ..spec import Strict


class Params(Strict):
    spiral: float = Field(1.0, ge=0, le=5, description="b in exp(b * l) * cos(2 * pi * l).")


class Flames:
    """The best positions so far, best first, as many as there are moths."""

    def __init__(self, moths: np.ndarray, fitness: np.ndarray) -> None:
        self.positions, self.fitness = moths[:0], fitness[:0]
        self.absorb(moths, fitness)

    def absorb(self, moths: np.ndarray, fitness: np.ndarray) -> None:
        pooled = np.concatenate([self.fitness, fitness])
        best = np.argsort(pooled, kind="stable")[: len(moths)]
        self.positions, self.fitness = np.concatenate([self.positions, moths])[best], pooled[best]

    def circled(
        self,
        moths: np.ndarray,
        rng: np.random.Generator,
        t: int,
        last: int,
        shape: float,
        inertia: float = 1.0,
    ) -> np.ndarray:
        count = len(moths)
        burning = max(int(count - t * (count - 1) / last + 0.5), 1)
        flames = self.positions[np.minimum(np.arange(count), burning - 1)]
        turn = rng.uniform(-1 - t / last, 1, moths.shape)
        return np.abs(flames - inertia * moths) * np.exp(shape * turn) * np.cos(2 * np.pi * turn) + inertia * flames


@optimizer(
    title="Moth-flame optimisation",
    citation="Mirjalili 2015",
    defaults=method_defaults("imfo"),
    params=Params,
)
def mfo(search: Search, rng: np.random.Generator, params: Params) -> None:
    moths = search.uniform(rng)
    flames = Flames(moths, search.evaluate(moths))
    for t, last in search.iterations():
        moths = flames.circled(moths, rng, t, last, params.spiral)
        flames.absorb(moths, search.evaluate(moths))
