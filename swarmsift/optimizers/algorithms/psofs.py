"""Particle swarm optimisation over selection probabilities, decoded and scored as NOFAFS is."""

from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Setup

from . import fafs, pso


class Params(pso.Params, fafs.Decoding):
    pass


class Psofs(pso.Pso):
    name = "psofs"
    title = "PSO feature selection (PSOFS)"
    citation = "Kennedy and Eberhart 1995, as a rival of NOFAFS"
    defaults = method_defaults("nofafs")
    params = Params

    def setup(self, params: Params) -> Setup:
        return Setup(threshold=params.threshold)
