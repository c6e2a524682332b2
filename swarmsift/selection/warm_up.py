"""Compiles every kernel, or loads it from Numba's cache, by running small jobs that use them all."""

import numpy as np

from swarmsift.control import Control
from swarmsift.tables.table import Column, Table

from .job import select
from .spec import Spec

_JOBS: list[dict] = [
    {"optimizer": "auto", "max_features": 2, "max_evaluations": 5, "optimizer_params": {"trees": 3}},
    {"optimizer": "random", "max_features": 1},
    *({"optimizer": name} for name in ("fafs", "qpaco", "svb_bpso")),
]


def warm_up() -> None:
    values = np.random.default_rng(0).random((4, 24))
    values[-1] = np.arange(24) % 2
    table = Table([Column(name, "numeric") for name in "abcy"], values, target="y")
    for job in _JOBS:
        select(
            table,
            Spec.parse({"population": 4, "iterations": 1, "validation": {"test_size": 0.3}, **job}),
            control=Control(1),
        )
