"""Improved moth-flame optimisation: a chaotic start, feedback between moths, and a falling inertia."""

from typing import Literal

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search

from . import mfo
from .shared.moves import Elite, keep_better, sigmoid

# The Henon map is x' = 1 - a x^2 + b y, y' = x. These classic values make it chaotic.
_HENON_A = 1.4
_HENON_B = 0.3
_ATTRACTOR_SPAN = (-1.285, 1.273)  # of x
_LARGEST_START = 0.1  # some orbits from larger starts diverge
_TRANSIENT_STEPS = 100  # are discarded, so that an orbit has reached the attractor


# The inertia's start and end are the paper's. It has no greedy test, but its claimed gain needs one.
class Params(mfo.Params):
    inertia_start: float = Field(0.8, ge=0, le=2)
    inertia_end: float = Field(0.4, ge=0, le=2)
    step: Literal["fitness", "uniform"] = Field(
        "fitness", description="Draw alpha between the moths' fitness values, as printed, or in (0, 1)."
    )
    drift: Literal["moth", "iteration"] = Field("moth", description="What the sigmoid of the drift theta is taken of.")
    greedy: bool = Field(True, description="Evaluate each feedback move, and keep it only when it is better.")


def henon_start(search: Search, rng: np.random.Generator) -> np.ndarray:
    """The first moths: each has an orbit of the Henon map, whose values in turn become its coordinates."""
    x, y = rng.uniform(0, _LARGEST_START, (2, search.population))
    orbits = []
    for _ in range(_TRANSIENT_STEPS + search.dimension):
        x, y = 1 - _HENON_A * x * x + _HENON_B * y, x
        orbits.append(x)
    values = np.array(orbits[_TRANSIENT_STEPS:]).T
    low, high = _ATTRACTOR_SPAN
    shares = np.clip((values - low) / (high - low), 0, 1)
    return np.ascontiguousarray(search.lower + shares * (search.upper - search.lower))


def feedback(
    moths: np.ndarray, fitness: np.ndarray, best: np.ndarray, t: int, rng: np.random.Generator, params: Params
) -> np.ndarray:
    """Equations 9 to 11: x + alpha (g - x) + theta, plus alpha (x_k - x) if a random other moth k is fitter."""
    count = len(moths)
    peers = (np.arange(count) + rng.integers(1, count, count)) % count
    peer_is_fitter = fitness[peers] < fitness
    towards_peer = np.where(peer_is_fitter[:, None], moths[peers] - moths, 0)

    alpha = rng.random((count, 1))
    if params.step == "fitness":
        alpha = (fitness.max() - fitness.min()) * alpha + fitness.min()

    # The paper's theta is sigmoid(lambda), and lambda can be read as the moth's number or the iteration's.
    moth_numbers = np.arange(1.0, count + 1)[:, None]
    theta = sigmoid(moth_numbers if params.drift == "moth" else np.array(float(t)))
    return moths + alpha * (best - moths + towards_peer) + theta


class Imfo(Optimizer):
    name = "imfo"
    title = "Improved moth-flame optimisation (IMFO-SVM)"
    citation = (
        "Li and Qu 2023, Simultaneous Optimization of SVM Parameters and Feature Selection "
        "Based on Improved Moth-Flame Algorithm"
    )
    defaults = method_defaults("imfo")
    params = Params
    least_population = 2  # a moth and its peer

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        moths = henon_start(search, rng)
        fitness = search.evaluate(moths)
        flames = Elite(len(moths), moths, fitness)
        for t, last in search.iterations():
            trials = feedback(moths, fitness, search.best, t, rng, params)
            if params.greedy:
                trial_fitness = search.evaluate(trials)
                accepted = keep_better(moths, fitness, trials, trial_fitness)
                flames.absorb(trials, np.where(accepted, trial_fitness, np.inf))  # a rejected move lights no flame
            else:
                moths = np.clip(trials, search.lower, search.upper)

            inertia = params.inertia_end + (params.inertia_start - params.inertia_end) * (last - t) / last
            followed = mfo.followed_flames(flames, t, last)
            moths = inertia * followed + mfo.spiral(np.abs(followed - inertia * moths), t, last, rng, params)
            fitness = search.evaluate(moths)
            flames.absorb(moths, fitness)
