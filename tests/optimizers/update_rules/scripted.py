"""Runs an optimizer with chosen draws and fitness values, and records what it asks to have evaluated.

The tests of this folder work out those candidates from each method's formulas.
"""

from contextlib import suppress

import numpy as np

from swarmsift.control import Control, Stop
from swarmsift.metrics.accuracy import Accuracy
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.registry import models
from swarmsift.optimizers.constraints import Constraints
from swarmsift.optimizers.problem import Problem
from swarmsift.optimizers.registry import find
from swarmsift.optimizers.search import Budget, Search
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import RowSet
from swarmsift.tables.tasks import Classification


class Draws:
    """Stands in for a generator. Each call gets the next value, broadcast to the shape that it asks for.

    A tuple holds one value for each place along the first axis.
    """

    def __init__(self, *values):
        self._values = list(values)

    def random(self, size=()):
        value = self._values.pop(0)
        if isinstance(value, tuple):
            return np.stack([np.broadcast_to(part, size[1:]) for part in value])
        return np.broadcast_to(value, size).copy()

    def uniform(self, low, high, size):
        return low + self.random(size) * (high - low)

    def normal(self, size):
        return self.random(size)

    def integers(self, low, high=None, size=None):
        values = self.random(size)
        allowed = range(low) if high is None else range(low, high)
        assert np.isin(values, allowed).all()
        return values

    def permutation(self, count):
        """The value says which number comes first."""
        return np.roll(np.arange(count), -self._values.pop(0))


def column(*values):
    return np.array(values, float)[:, None]


def placing(positions, box=(-10, 10)):
    """The draws that put a population at these positions."""
    low, high = box
    return (np.array(positions) - low) / (high - low)


def bits(*masks):
    return np.array([[digit == "1" for digit in mask] for mask in masks])


def digits(masks):
    return ["".join(map(str, mask.astype(int))) for mask in masks]


def setting(*masks):
    """The draws that set exactly these bits, at any chance short of certainty."""
    return np.where(bits(*masks), 0.0, 1.0)


def assert_chances(happens, chances):
    """`happens(draws)` must be true for draws just below the chances, and false for draws just above."""
    assert happens(np.array(chances) - 1e-6).all()
    assert not happens(np.array(chances) + 1e-6).any()


class _Script:
    """Answers each batch with the next list of fitness values, and stops the search at the batch after the last."""

    def __init__(self, fitness):
        self._fitness = list(fitness)
        self.batches = []

    def __call__(self, candidates, *_):
        self.batches.append(candidates.copy())
        if not self._fitness:
            raise Stop("end of the script")
        answer = np.array(self._fitness.pop(0), float)
        assert len(answer) == len(candidates)
        return answer


def run_on(search, name, rng, **params):
    optimizer = find(name)
    with suppress(Stop):
        optimizer.run(search, rng, optimizer.params(**params))


def positions_tried(name, rng, fitness, *, dimension=1, iterations=10, box=(-10, 10), **params):
    """Each batch of positions. The population is as large as the first list in `fitness`."""
    script = _Script(fitness)
    lower, upper = (np.full(dimension, float(bound)) for bound in box)
    run_on(Search(script, lower, upper, Budget(len(fitness[0]), iterations)), name, rng, **params)
    return script.batches


def subset_search(name, values, labels, *, population=1, iterations=1, fitness="weighted", fixed=None, fewest=0):
    """With the RBF SVM on two folds, the even rows and the odd. With `fewest=0`, no mask is repaired."""
    matrix = np.ascontiguousarray(np.transpose(values), np.float32)
    n_features, n_rows = matrix.shape
    labels = np.array(labels)
    task = Classification(tuple(map(str, np.unique(labels))))
    data = FoldedRows.of(task, matrix, np.arange(n_features + 1), labels, balanced=False, folds=np.arange(n_rows) % 2)
    validator = CrossValidator("test", data, models("classification")["svm"], Accuracy(), Control(1))
    problem = Problem(
        validator_under=lambda _: validator,
        scalings=("minmax",),
        space=validator.model.space.within(fixed or {}),
        constraints=Constraints.free(n_features)._replace(fewest=fewest),
        rows=RowSet(labels, np.arange(n_rows), None),
        gives_the_answer=True,
        select_features=True,
        encoding="sign",
        fitness=fitness,
        size_weight=0.0 if fitness == "weighted" else None,
    )
    optimizer = find(name)
    setup = optimizer.setup(optimizer.params())
    return SubsetSearch(problem, setup, Budget(population, iterations), np.random.default_rng(0))


def masks_tried(name, rng, fitness, *, n_features=None, values=None, iterations=10, **params):
    """Each batch of masks. `values` has two rows of one class, then two of another."""
    if values is None:
        values = np.random.default_rng(0).random((4, n_features))
    search = subset_search(name, values, [0, 0, 1, 1], population=len(fitness[0]), iterations=iterations)
    script = search.ledger.fitness = _Script(fitness)
    run_on(search, name, rng, **params)
    return script.batches
