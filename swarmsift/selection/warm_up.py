"""Compiles every kernel, or loads it from Numba's cache, by running small jobs that use them all."""

import numpy as np

from swarmsift.control import Control
from swarmsift.models.registry import models
from swarmsift.optimizers.registry import optimizers
from swarmsift.tables.table import Column, Table
from swarmsift.tables.tasks import Classification, Regression

from .job import select
from .spec import Spec

# The cap on features brings in the repair of masks.
_SMALL = {"population": 4, "iterations": 1, "max_evaluations": 5, "max_features": 1, "validation": {"method": "none"}}


def warm_up() -> None:
    values = np.random.default_rng(0).random((4, 24))
    values[-1] = np.arange(24) % 2
    table = Table([Column(name, "numeric") for name in "abcy"], values, target="y")
    jobs: list[dict] = [{"optimizer": name} for name, optimizer in optimizers().items() if optimizer.has_kernels]
    for task in (Classification.name, Regression.name):
        jobs += [{"task": task, "classifier": name} for name, model in models(task).items() if model.has_kernels]
    # Validation computes every metric, and a search by AUC adds the kernels that only a search uses.
    jobs.append({"metric": "roc_auc", "validation": {"test_size": 0.3}})
    for job in jobs:
        select(table, Spec.parse(_SMALL | job), control=Control(1))
