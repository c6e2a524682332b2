"""A steady-state genetic algorithm whose children are improved by adding and removing single features."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Setup
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict


class Params(Strict):
    target_share: float = Field(0.5, gt=0, le=1, description="The subset size d that it aims at, as a share of D.")
    mutation: float = Field(0.1, ge=0, le=1)
    ripple: int = Field(1, ge=1, le=10, description="A ripple makes this many moves one way, and one fewer back.")


def _child(first: np.ndarray, second: np.ndarray, rng: np.random.Generator, params: Params) -> np.ndarray:
    cuts = np.sort(rng.integers(len(first) + 1, size=3))
    child = np.where(np.searchsorted(cuts, np.arange(len(first)), side="right") % 2, second, first)
    size = int(np.count_nonzero(child))
    return child ^ (rng.random(len(child)) < params.mutation * np.where(child, 1, size / max(len(child) - size, 1)))


def _improved(search: SubsetSearch, mask: np.ndarray, ripple: int) -> tuple[np.ndarray, float]:
    missing, fitness = search.formula.target_size - int(np.count_nonzero(mask)), None
    for direction in [missing > 0] * abs(missing) or [False, True]:
        for adding in [direction] * ripple + [not direction] * (ripple - 1):
            choices = np.flatnonzero((mask != adding) & ~search.constraints.forced)
            if len(choices):
                neighbours = np.repeat(mask[None], len(choices), axis=0)
                neighbours[np.arange(len(choices)), choices] = adding
                scores = search.evaluate_masks(neighbours)
                mask, fitness = neighbours[scores.argmin()], scores.min()
    return mask, search.evaluate_masks(mask[None])[0] if fitness is None else fitness


class Bga(Optimizer):
    name = "bga"
    title = "Hybrid genetic algorithm (BGA)"
    citation = "Oh, Lee and Moon 2004"
    defaults = method_defaults("qpaco", fitness="target_size")
    params = Params
    masks_only = True
    least_population = 2
    auto_columns = 1000
    most_columns = 5000

    def setup(self, params: Params) -> Setup:
        return Setup(target_share=params.target_share, has_iterations=False)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        members = rng.random((search.population, search.n_features)) < search.formula.target_size / search.n_features
        fitness, odds = search.evaluate_masks(members), np.cumsum(0.75 ** np.arange(search.population))
        while True:
            parents = np.argsort(fitness, kind="stable")[np.searchsorted(odds, rng.random(2) * odds[-1])]
            child, score = _improved(
                search, _child(members[parents[0]], members[parents[1]], rng, params), params.ripple
            )
            beaten = parents[score < fitness[parents]]
            replaced = beaten[(members[beaten] != child).sum(axis=1).argmin()] if len(beaten) else fitness.argmax()
            members[replaced], fitness[replaced] = child, score
