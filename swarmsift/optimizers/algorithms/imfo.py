"""Improved moth-flame optimisation: a chaotic start, feedback between moths, and a falling inertia."""

from typing import Literal

import numpy as np
from pydantic import Field

from swarmsift.optimizers.algorithms.shared.moves import Elite, keep_better, sigmoid
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search

from . import mfo

_ATTRACTOR = (-1.285, 1.273)
_TRANSIENT_STEPS = 100


class Params(mfo.Params):
    inertia_start: float = Field(0.8, ge=0, le=2)
    inertia_end: float = Field(0.4, ge=0, le=2)
    step: Literal["fitness", "uniform"] = Field(
        "fitness", description="Draw alpha between the moths' fitness values, as printed, or in (0, 1)."
    )
    drift: Literal["moth", "iteration"] = Field("moth", description="What the sigmoid of the drift theta is taken of.")
    greedy: bool = Field(True, description="Keep a feedback move only when it is better.")


def henon_start(search: Search, rng: np.random.Generator) -> np.ndarray:
    """One orbit for each moth, and one of its values for each coordinate. Larger starts can diverge."""
    x, y = rng.uniform(0, 0.1, (2, search.population))
    orbit = []
    for _ in range(_TRANSIENT_STEPS + search.dimension):
        x, y = 1 - 1.4 * x * x + 0.3 * y, x
        orbit.append(x)
    shares = (np.array(orbit[_TRANSIENT_STEPS:]).T - _ATTRACTOR[0]) / (_ATTRACTOR[1] - _ATTRACTOR[0])
    return np.ascontiguousarray(search.lower + np.clip(shares, 0, 1) * (search.upper - search.lower))


def feedback(
    moths: np.ndarray, fitness: np.ndarray, best: np.ndarray, t: int, rng: np.random.Generator, params: Params
) -> np.ndarray:
    count, own = len(moths), np.arange(len(moths))
    peers = (own + rng.integers(1, count, count)) % count
    alpha = rng.random((count, 1))
    if params.step == "fitness":
        alpha = (fitness.max() - fitness.min()) * alpha + fitness.min()
    theta = sigmoid(own[:, None] + 1.0 if params.drift == "moth" else np.array(float(t)))
    pull = (moths[peers] - moths) * (fitness[peers] < fitness)[:, None]
    return moths + alpha * (best - moths + pull) + theta


class Imfo(Optimizer):
    name = "imfo"
    title = "Improved moth-flame optimisation (IMFO-SVM)"
    citation = (
        "Li and Qu 2023, Simultaneous Optimization of SVM Parameters and Feature Selection "
        "Based on Improved Moth-Flame Algorithm"
    )
    defaults = method_defaults("imfo")
    params = Params
    least_population = 2

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        moths = henon_start(search, rng)
        fitness = search.evaluate(moths)
        flames = Elite(len(moths), moths, fitness)
        for t, last in search.iterations():
            advised = feedback(moths, fitness, search.best, t, rng, params)
            scores = search.evaluate(advised)
            moved = keep_better(moths, fitness if params.greedy else fitness + np.inf, advised, scores)
            flames.absorb(advised, np.where(moved, scores, np.inf))
            inertia = params.inertia_end + (params.inertia_start - params.inertia_end) * (last - t) / last
            moths = mfo.circled(moths, flames, t, last, rng, params, inertia)
            fitness = search.evaluate(moths)
            flames.absorb(moths, fitness)
