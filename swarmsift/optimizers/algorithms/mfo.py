"""Moth-flame optimisation: each moth spirals round one of the best positions found."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import Elite
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict


class Params(Strict):
    spiral: float = Field(1.0, ge=0, le=5, description="b in exp(b * l) * cos(2 * pi * l).")


def circled(
    moths: np.ndarray, flames: Elite, t: int, last: int, rng: np.random.Generator, params: Params, inertia: float = 1.0
) -> np.ndarray:
    count = len(moths)
    burning = max(int(count - t * (count - 1) / last + 0.5), 1)
    centres = flames.positions[np.minimum(np.arange(count), burning - 1)]
    turn = rng.uniform(-1 - t / last, 1, moths.shape)
    return (
        np.abs(centres - inertia * moths) * np.exp(params.spiral * turn) * np.cos(2 * np.pi * turn) + inertia * centres
    )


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
            moths = circled(moths, flames, t, last, rng, params)
            flames.absorb(moths, search.evaluate(moths))
