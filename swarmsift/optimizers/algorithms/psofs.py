"""Particle swarm optimisation over selection probabilities, decoded and scored as NOFAFS is."""

from . import fafs, pso


class Params(pso.Params, fafs.Decoding):
    pass


class Psofs(fafs.DecodedByThreshold, pso.Pso):
    name = "psofs"
    title = "PSO feature selection (PSOFS)"
    citation = "Kennedy and Eberhart 1995, as a rival of NOFAFS"
    params = Params
