"""A steady-state genetic algorithm whose children are improved by adding and removing single features."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.problem import Setup
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

from .shared.moves import best_first

_RANK_DECAY = 0.75  # Oh, Lee and Moon pick rank i as a parent with weight q * (1 - q)^(i - 1), at q = 0.25
_CUTS = 3  # of their crossover


class Params(Strict):
    target_share: float = Field(0.5, gt=0, le=1, description="The subset size d that it aims at, as a share of D.")
    mutation: float = Field(0.1, ge=0, le=1)
    ripple: int = Field(1, ge=1, le=10, description="A ripple makes this many moves one way, and one fewer back.")


def select_parents(fitness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The numbers of two members, by a roulette wheel over their ranks."""
    wheel = np.cumsum(_RANK_DECAY ** np.arange(len(fitness)))
    ranks = np.searchsorted(wheel, rng.random(2) * wheel[-1])
    return best_first(fitness)[ranks]


def crossover(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The child copies the first parent, and changes parent at each cut."""
    cuts = np.sort(rng.integers(len(first) + 1, size=_CUTS))
    cuts_passed = np.searchsorted(cuts, np.arange(len(first)), side="right")
    return np.where(cuts_passed % 2, second, first)


def mutated(mask: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Ones flip at `rate`, and zeros at the rate that keeps the expected size."""
    n_ones = int(np.count_nonzero(mask))
    n_zeros = len(mask) - n_ones
    flip_chance = rate * np.where(mask, 1, n_ones / max(n_zeros, 1))
    return mask ^ (rng.random(len(mask)) < flip_chance)


def ripple_moves(size: int, target_size: int, ripple: int) -> list[bool]:
    """The moves of the local search, which end at the target size. True adds a feature, and False removes one."""
    ripple_add = [True] * ripple + [False] * (ripple - 1)
    ripple_remove = [False] * ripple + [True] * (ripple - 1)
    if size < target_size:
        return ripple_add * (target_size - size)
    if size > target_size:
        return ripple_remove * (size - target_size)
    return ripple_remove + ripple_add


def local_search(search: SubsetSearch, mask: np.ndarray, ripple: int) -> tuple[np.ndarray, float]:
    """Each move adds or removes the one feature that leaves the best fitness. Returns the last mask and its fitness."""
    fitness = None
    for adding in ripple_moves(int(np.count_nonzero(mask)), search.formula.target_size, ripple):
        movable = np.flatnonzero((mask != adding) & ~search.constraints.forced)
        if not len(movable):
            continue
        neighbours = np.repeat(mask[None], len(movable), axis=0)
        neighbours[np.arange(len(movable)), movable] = adding
        neighbour_fitness = search.evaluate_masks(neighbours)
        mask = neighbours[neighbour_fitness.argmin()]
        fitness = neighbour_fitness.min()
    if fitness is None:  # no move was possible
        fitness = search.evaluate_masks(mask[None])[0]
    return mask, fitness


def member_to_replace(
    members: np.ndarray, fitness: np.ndarray, parents: np.ndarray, child: np.ndarray, child_fitness: float
) -> int:
    """Of the parents that the child beats, the one more like it. If it beats neither, the worst member."""
    beaten = parents[child_fitness < fitness[parents]]
    if not len(beaten):
        return int(fitness.argmax())
    differing_bits = (members[beaten] != child).sum(axis=1)
    return int(beaten[differing_bits.argmin()])


class Bga(Optimizer):
    name = "bga"
    title = "Hybrid genetic algorithm (BGA)"
    citation = "Oh, Lee and Moon 2004"
    defaults = method_defaults("qpaco", fitness="target_size")
    owns_its_fitness = True
    params = Params
    masks_only = True
    least_population = 2
    auto_columns = 1000
    most_columns = 5000

    def setup(self, params: Params) -> Setup:
        return Setup(target_share=params.target_share, has_iterations=False)

    def run(self, search: SubsetSearch, rng: np.random.Generator, params: Params) -> None:
        target_share = search.formula.target_size / search.n_features
        members = rng.random((search.population, search.n_features)) < target_share
        fitness = search.evaluate_masks(members)
        while True:  # until the budget raises Stop
            parents = select_parents(fitness, rng)
            child = crossover(members[parents[0]], members[parents[1]], rng)
            child = mutated(child, params.mutation, rng)
            child, child_fitness = local_search(search, child, params.ripple)
            replaced = member_to_replace(members, fitness, parents, child, child_fitness)
            members[replaced] = child
            fitness[replaced] = child_fitness
