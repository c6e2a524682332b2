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


def followed_flames(flames: Elite, t: int, last: int) -> np.ndarray:
    """Moth i flies round flame i, or round the last that still burns."""
    n_moths = len(flames.positions)
    return flames.positions[np.minimum(np.arange(n_moths), flame_count(n_moths, t, last) - 1)]


def spiral(distance: np.ndarray, t: int, last: int, rng: np.random.Generator, params: Params) -> np.ndarray:
    """How far from its flame each moth lands: D exp(b l) cos(2 pi l)."""
    turn = rng.uniform(-1 - t / last, 1, distance.shape)  # the paper's l; a lower one lands nearer the flame
    return distance * np.exp(params.spiral * turn) * np.cos(2 * np.pi * turn)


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
            distance = np.abs(flames.positions - moths)  # to its own flame even once that is out, as the author has it
            moths = followed_flames(flames, t, last) + spiral(distance, t, last, rng, params)
            flames.absorb(moths, search.evaluate(moths))
