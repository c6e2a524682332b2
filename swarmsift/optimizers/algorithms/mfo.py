"""Moth-flame optimisation: each moth spirals round one of the best positions found."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict

from .shared.moves import Elite


class Params(Strict):
    spiral: float = Field(1.0, ge=0, le=5, description="b in exp(b * l) * cos(2 * pi * l).")


def flame_count(n_moths: int, t: int, last: int) -> int:
    """It falls evenly from N to 1. Halves round up."""
    return max(int(n_moths - t * (n_moths - 1) / last + 0.5), 1)


def spiral_flight(
    moths: np.ndarray, flames: Elite, t: int, last: int, rng: np.random.Generator, params: Params, inertia: float = 1.0
) -> np.ndarray:
    """|F - w M| exp(b l) cos(2 pi l) + w F, for moth M round flame F. Only IMFO has an inertia w other than 1.

    Moth i takes flame i, or the last flame if there are fewer.
    """
    last_flame = flame_count(len(moths), t, last) - 1
    own_flames = flames.positions[np.minimum(np.arange(len(moths)), last_flame)]
    distance = np.abs(own_flames - inertia * moths)
    turn = rng.uniform(-1 - t / last, 1, moths.shape)  # the paper's l; a lower one lands nearer the flame
    return distance * np.exp(params.spiral * turn) * np.cos(2 * np.pi * turn) + inertia * own_flames


class Mfo(Optimizer):
    name = "mfo"
    title = "Moth-flame optimisation"
    citation = "Mirjalili 2015"
    defaults = method_defaults("imfo")
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        moths = search.uniform(rng)
        flames = Elite(len(moths), moths, search.evaluate(moths))
        for t, last in search.iterations():
            moths = spiral_flight(moths, flames, t, last, rng, params)
            flames.absorb(moths, search.evaluate(moths))
