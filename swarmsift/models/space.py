"""A model's parameters: their names, ranges and likely values.

Arrays of parameters have one column for each, in the order of `Space.names`.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

Bounds = float | list[float]  # a fixed value, or [low, high]


@dataclass(frozen=True)
class Parameter:
    """A positive number, searched on a log scale, or a whole number, searched evenly."""

    low: float
    high: float
    grid: tuple[float, ...]  # for tuning. Likelier values come first, and so win ties
    limits: tuple[float, float]  # the widest range that a user may ask for
    step: float = 1.0  # fine tuning multiplies and divides by this
    integer: bool = False
    descending: bool = False  # a rising coordinate of a swarm lowers it
    per_variance: bool = False  # its grid is in units of 1 / (the subset's summed variance)
    per_spread: bool = False  # its grid and default range are in standard deviations of the target
    counts_rows: bool = False  # it cannot exceed the number of training rows

    def within(self, bounds: Bounds) -> Self:
        low, high = np.broadcast_to(bounds, 2).tolist()
        return replace(self, low=low, high=high)

    def at(self, shares: np.ndarray) -> np.ndarray:
        """The values that lie these shares of the way through its range."""
        if self.descending:
            shares = 1 - shares
        if self.integer:
            return np.minimum(np.floor(self.low + shares * (self.high - self.low + 1)), self.high)
        return np.minimum(self.low * (self.high / self.low) ** shares, self.high)


def distinct(points: np.ndarray) -> np.ndarray:
    """Without repeated rows, in their order."""
    return np.array(list(dict.fromkeys(map(tuple, points.tolist()))), float)


@dataclass(frozen=True)
class Space:
    parameters: Mapping[str, Parameter]
    target_spread: float = 1.0

    @property
    def names(self) -> list[str]:
        return list(self.parameters)

    def _each(self, attribute: str, dtype: type) -> np.ndarray:
        return np.array([getattr(parameter, attribute) for parameter in self.parameters.values()], dtype)

    @cached_property
    def low(self) -> np.ndarray:
        return self._each("low", float)

    @cached_property
    def high(self) -> np.ndarray:
        return self._each("high", float)

    @cached_property
    def per_variance(self) -> np.ndarray:
        return self._each("per_variance", bool)

    @cached_property
    def spread_units(self) -> np.ndarray:
        """What a value of each parameter's grid is multiplied by on account of the target."""
        return np.where(self._each("per_spread", bool), self.target_spread, 1)

    @cached_property
    def searched(self) -> np.ndarray:
        """The columns of the parameters that are not fixed."""
        return np.flatnonzero(self.low < self.high)

    def within(self, bounds: Mapping[str, Bounds]) -> Self:
        changed = {name: self.parameters[name].within(own) for name, own in bounds.items()}
        return replace(self, parameters={**self.parameters, **changed})

    def for_any_variance(self) -> Self:
        """With room for the relative parameters, wherever the table's variance puts them."""
        return self.within({name: list(one.limits) for name, one in self.parameters.items() if one.per_variance})

    def for_spread(self, spread: float) -> Self:
        """With the default ranges for a target of this standard deviation."""
        scaled = {
            name: [one.low * spread, one.high * spread] for name, one in self.parameters.items() if one.per_spread
        }
        return replace(self.within(scaled), target_spread=spread)

    def for_rows(self, n_rows: int) -> Self:
        capped = {name: one for name, one in self.parameters.items() if one.counts_rows}
        return self.within({name: [min(one.low, n_rows), min(one.high, n_rows)] for name, one in capped.items()})

    def clip(self, points: np.ndarray) -> np.ndarray:
        return np.clip(np.where(self._each("integer", bool), np.rint(points), points), self.low, self.high)

    def decode(self, shares: np.ndarray) -> np.ndarray:
        """`shares` is (candidates, searched parameters) in [0, 1]."""
        points = np.repeat(self.low[None], len(shares), axis=0)
        parameters = list(self.parameters.values())
        for own_shares, column in zip(shares.T, self.searched):
            points[:, column] = parameters[column].at(own_shares)
        return points

    def points(self, count: int, **values: Any) -> np.ndarray:
        """From values by name. A name that the model lacks is ignored, and one left out takes its likeliest value."""
        points = np.empty((count, len(self.parameters)))
        for column, (name, parameter) in enumerate(self.parameters.items()):
            points[:, column] = values.get(name, parameter.grid[0])
        return points

    def product(self, **axes: Sequence[float] | np.ndarray) -> np.ndarray:
        """Every combination of the given values, with its own grid for any other parameter."""
        each = [axes.get(name, parameter.grid) for name, parameter in self.parameters.items()]
        return np.array(list(itertools.product(*each)), float)

    def around(self, centre: np.ndarray) -> np.ndarray:
        """The centre, then its neighbours."""
        factors = {name: [1, 1 / parameter.step, parameter.step] for name, parameter in self.parameters.items()}
        return distinct(self.clip(centre * self.product(**factors)))

    def columns(self, points: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.parameters, np.array(points.T, float, order="C")))

    def named(self, point: np.ndarray) -> dict[str, Any]:
        pairs = zip(self.parameters.items(), point)
        return {name: int(value) if parameter.integer else float(value) for (name, parameter), value in pairs}
