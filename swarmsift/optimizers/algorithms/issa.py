"""Sparrow search with refracted opposition for the producers and a variable spiral for the followers."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search

from . import ssa
from .shared.moves import keep_better


class Params(ssa.Params):
    refraction: float = Field(
        1.0, ge=0, le=1, description="How far omega may stray from 1 by the end; 0 is plain opposition."
    )
    spiral_start: float = Field(5.0, ge=0, le=20, description="Theta, which falls by 1 over the run.")


def refracted(
    search: Search, positions: np.ndarray, progress: float, rng: np.random.Generator, params: Params
) -> np.ndarray:
    """The refracted opposites, m + omega (m - x) about the middle m of the box. Omega strays from 1 late in the run.

    The formula for omega is reconstructed from the paper's description of it.
    """
    middle = (search.lower + search.upper) / 2
    omega = 1 + params.refraction * (2 * rng.random(positions.shape) - 1) * progress
    return middle + omega * (middle - positions)


def spiral(count: int, progress: float, rng: np.random.Generator, params: Params) -> np.ndarray:
    """(count, 1): the reach of each follower, exp(theta l) cos(2 pi l) with l uniform between -1 and 1."""
    theta = params.spiral_start - progress
    turn = rng.uniform(-1, 1, (count, 1))
    return np.exp(theta * turn) * np.cos(2 * np.pi * turn)


class Issa(Optimizer):
    name = "issa"
    title = "Improved sparrow search (ISSA-SVM)"
    citation = (
        "Tang, Dai, Yang and Chen 2023, An improved sparrow search algorithm to optimize SVM for outlier detection"
    )
    defaults = method_defaults("issa")
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        flock = ssa.Flock(search, rng, params)
        for t, last in search.iterations():
            progress = t / last
            producers, fitness = flock.move_producers(last)
            opposites = refracted(search, producers, progress, rng, params)
            keep_better(producers, fitness, opposites, search.evaluate(opposites))
            reach = spiral(flock.n_followers, progress, rng, params)
            flock.move_followers(producers, fitness, reach)
            flock.move_scouts()
