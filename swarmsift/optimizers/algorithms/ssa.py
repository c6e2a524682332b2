"""Sparrow search: producers explore, followers join the best of them, and scouts flee danger."""

import numpy as np
from pydantic import Field

from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.presets import method_defaults
from swarmsift.optimizers.search import Search
from swarmsift.schemas import Strict

from .shared.moves import best_first, keep_better

_LARGEST_EXPONENT = 50  # against overflow; a move this long leaves any box
_EPSILON = 1e-50  # against dividing by 0, when the scout is also the worst


# The defaults are Xue and Shen's.
class Params(Strict):
    producers: float = Field(0.2, gt=0, le=1, description="Their share of the flock.")
    scouts: float = Field(0.2, ge=0, le=1, description="Their share of the flock.")
    safety: float = Field(0.8, ge=0, le=1, description="Producers scatter when the alarm draw reaches this.")


class Flock:
    """Each sparrow's best position, from which its moves start. Making a flock evaluates its random start.

    An iteration calls `move_producers`, `move_followers` and `move_scouts`, in that order. Q is a normal draw.
    """

    def __init__(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        self._search = search
        self._rng = rng
        self._params = params
        self.n_producers = max(round(params.producers * search.population), 1)
        self.n_followers = search.population - self.n_producers
        self._ranks = np.arange(1, search.population + 1)[:, None]
        self.positions = search.uniform(rng)
        self.fitness = search.evaluate(self.positions)

    def move_producers(self, last: int) -> tuple[np.ndarray, np.ndarray]:
        """Rank the flock, and move its best. Returns their new positions and fitness, for `move_followers`.

        While it is safe, rank i moves to x exp(-i / (r T)). On an alarm it moves to x + Q.
        """
        order = best_first(self.fitness)
        self.positions = self.positions[order]
        self.fitness = self.fitness[order]
        producers = self.positions[: self.n_producers]
        ranks = self._ranks[: self.n_producers]
        alarm = self._rng.random()
        if alarm < self._params.safety:
            r = 1 - self._rng.random(ranks.shape)  # never 0
            moved = producers * np.exp(-ranks / (r * last))
        else:
            moved = producers + self._rng.normal(size=ranks.shape)
        return moved, self._search.evaluate(moved)

    def move_followers(
        self, producers: np.ndarray, producer_fitness: np.ndarray, reach: np.ndarray | float = 1.0
    ) -> None:
        """Move the rest of the flock, then keep each producer's and follower's move if it is better.

        In the worse half, rank i starves and leaves for Q exp((x_worst - x) / i^2). The others land near the best
        producer. ISSA scales both moves by `reach`.
        """
        n_producers = self.n_producers
        followers = self.positions[n_producers:]
        ranks = self._ranks[n_producers:]
        worst = self.positions[-1]
        leader = producers[producer_fitness.argmin()]

        exponents = np.minimum((worst - followers) / ranks**2, _LARGEST_EXPONENT)
        elsewhere = self._rng.normal(size=ranks.shape) * np.exp(exponents)
        signs = np.where(self._rng.random(followers.shape) < 0.5, -1, 1)
        steps = (signs * np.abs(followers - leader)).mean(axis=1, keepdims=True)
        is_starving = ranks > len(self.positions) / 2
        moved = np.where(is_starving, reach * elsewhere, leader + reach * steps)

        keep_better(self.positions[:n_producers], self.fitness[:n_producers], producers, producer_fitness)
        keep_better(followers, self.fitness[n_producers:], moved, self._search.evaluate(moved))

    def move_scouts(self) -> None:
        """Random sparrows sense danger, and keep their move if it is better.

        One that is worse than the best flees to g + Q |x - g|. One that is as good steps aside, to
        x + K |x - x_worst| / (f - f_worst), with K uniform between -1 and 1.
        """
        count = len(self.positions)
        chosen = self._rng.permutation(count)[: round(self._params.scouts * count)]
        scouts = self.positions[chosen]
        fitness = self.fitness[chosen]
        best = self._search.best
        worst = self.fitness.argmax()

        towards_best = best + self._rng.normal(size=scouts.shape) * np.abs(scouts - best)
        strides = self._rng.uniform(-1, 1, len(chosen)) / (fitness - self.fitness[worst] + _EPSILON)
        aside = scouts + strides[:, None] * np.abs(scouts - self.positions[worst])
        is_worse = fitness > self._search.best_fitness
        moved = np.where(is_worse[:, None], towards_best, aside)

        keep_better(scouts, fitness, moved, self._search.evaluate(moved))
        self.positions[chosen] = scouts
        self.fitness[chosen] = fitness


class Ssa(Optimizer):
    name = "ssa"
    title = "Sparrow search (SSA-SVM)"
    citation = "Xue and Shen 2020"
    defaults = method_defaults("issa")
    params = Params

    def run(self, search: Search, rng: np.random.Generator, params: Params) -> None:
        flock = Flock(search, rng, params)
        for _, last in search.iterations():
            producers, fitness = flock.move_producers(last)
            flock.move_followers(producers, fitness)
            flock.move_scouts()
