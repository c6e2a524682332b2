"""Tunes the parameters and the scaling for one subset by a proper loss, in a dozen or so cross-validations."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from . import tuning
from .batch import SOUND
from .cross_validator import CrossValidator
from .proper_loss import ProperLoss
from .space import Space

_STRIDE = 4.0  # a step multiplies or divides by this; a whole number has its own
_MOST_STEPS = 8
_WORK_OF_A_SMALL_TABLE = 1e7  # up to here the whole grid is tried first
# In nats.
_WORTH_A_STEP = 0.25
_PRIOR_PER_STRIDE = 2.5  # away from the likeliest point, since the best of many is partly luck
_UNSOUND = 10.0  # for a fit that hangs on rounding, which another solver might not repeat


class Setting(NamedTuple):
    scaling: str
    relative: tuple[float, ...]  # the parameters, as `tuning` counts them


def _moves(space: Space) -> np.ndarray:
    """Factors: one parameter up or down, or one up and another down, as along the ridge of C and gamma."""
    strides = np.array([one.step if one.integer else _STRIDE for one in space.parameters.values()])
    single = np.eye(len(strides))[space.searched]
    opposed = [up - down for up, down in itertools.permutations(single, 2)]
    return strides ** np.array([*single, *-single, *opposed]).reshape(-1, len(strides))


class Climb:
    def __init__(
        self, validator_under: Callable[[str], CrossValidator], scalings: Sequence[str], space: Space, mask: np.ndarray
    ) -> None:
        self._losses = {scaling: ProperLoss(validator_under(scaling)) for scaling in scalings}
        self._space = space
        self._mask = mask
        self._first = self._losses[scalings[0]].validator
        self._likeliest = Setting(scalings[0], tuple(self._first.model.trial_points()[0]))
        self._tried: dict[tuple, tuple[Setting, float]] = {}  # by scaling and absolute parameters

    @property
    def n_tried(self) -> int:
        return len(self._tried)

    def parameters(self, setting: Setting) -> np.ndarray:
        data = self._losses[setting.scaling].validator.data
        return tuning.to_absolute(data, self._space, self._mask[None], np.array(setting.relative))[0]

    @property
    def best(self) -> Setting:
        """So far."""

        def with_prior(tried: tuple[Setting, float]) -> float:
            setting, surprise = tried
            strides = np.abs(np.log(np.divide(setting.relative, self._likeliest.relative))).sum() / math.log(_STRIDE)
            strides += (setting.scaling != self._likeliest.scaling) / 2
            return surprise + _PRIOR_PER_STRIDE * strides

        return min(self._tried.values(), key=with_prior)[0] if self._tried else self._likeliest

    def run(self, most_points: float = math.inf) -> None:
        if not len(self._space.searched) and len(self._losses) == 1:
            return
        points = list(self._first.model.trial_points())
        if self._first.work <= _WORK_OF_A_SMALL_TABLE and not self._first.model.is_costly:
            points += list(self._space.product())
        settings = [Setting(scaling, tuple(point)) for point in points for scaling in self._losses]
        lowest = math.inf
        for _ in range(_MOST_STEPS):
            self._try(settings, most_points)
            leader, surprise = min(self._tried.values(), key=lambda tried: tried[1], default=(self._likeliest, lowest))
            if not surprise < lowest - _WORTH_A_STEP:
                return
            lowest = surprise
            settings = [leader._replace(scaling=scaling) for scaling in self._losses]
            settings += [leader._replace(relative=tuple(leader.relative * move)) for move in _moves(self._space)]

    def _try(self, settings: list[Setting], most_points: float) -> None:
        new: dict[tuple, Setting] = {}
        for setting in settings:
            key = setting.scaling, *self.parameters(setting)
            if key not in self._tried and self.n_tried + len(new) + 1 <= most_points:
                new.setdefault(key, setting)
        for scaling, loss in self._losses.items():
            keys = [key for key in new if key[0] == scaling]
            if keys:
                parameters = np.array([key[1:] for key in keys]).reshape(len(keys), len(self._space.names))
                surprises, status = loss.surprises(np.tile(self._mask, (len(keys), 1)), parameters)
                for key, surprise in zip(keys, surprises + _UNSOUND * (status != SOUND)):
                    self._tried[key] = new[key], surprise
