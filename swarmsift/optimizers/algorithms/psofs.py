"""Particle swarm optimisation over selection probabilities, decoded and scored as NOFAFS is."""

import numpy as np

from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.registry import optimizer
from swarmsift.optimizers.search import Search

from . import pso


@optimizer(
    title="PSO feature selection (PSOFS)",
    citation="Kennedy and Eberhart 1995, as a rival of NOFAFS",
    defaults=method_defaults("nofafs"),
    params=pso.Params,
)
def psofs(search: Search, rng: np.random.Generator, params: pso.Params) -> None:
    pso.pso(search, rng, params)
