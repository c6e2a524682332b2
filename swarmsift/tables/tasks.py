"""What kind of target a job predicts, and everything that follows from that alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted

from .labels import class_labels, target_fault
from .separation import f_scores
from .spelling import places_among
from .table import Table

# From this ratio between the largest and the smallest class, accuracy all but ignores the smallest.
_IMBALANCE = 4


class Target(NamedTuple):
    rows: np.ndarray  # the table's rows that have a target
    truth: np.ndarray  # the encoded target of those rows


class Chance(NamedTuple):
    """What guessing scores, by a metric under which no way of guessing scores more."""

    metric: str
    score: float


class Task(ABC):
    name: ClassVar[str]

    @abstractmethod
    def strata(self, truth: np.ndarray) -> np.ndarray:
        """A small whole number for each row. Splits and samples keep these in proportion."""

    @abstractmethod
    def univariate_scores(self, matrix: np.ndarray, offsets: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """How much each feature of an encoded matrix tells of the target on its own."""

    @abstractmethod
    def default_metric(self, truth: np.ndarray) -> str: ...

    @abstractmethod
    def chance(self, truth: np.ndarray) -> Chance: ...


@dataclass(frozen=True)
class Classification(Task):
    """The target is encoded as positions in `classes`."""

    name = "classification"

    classes: tuple[str, ...]
    positive: int | None = None  # of two classes

    @classmethod
    def of_column(cls, table: Table, name: str, positive_label: str | None) -> tuple[Self, Target]:
        if fault := target_fault(table, name):
            raise fault
        labels, classes = class_labels(table, name)
        rows = np.flatnonzero(labels >= 0)
        positive = _positive_class(classes, np.bincount(labels[rows]), positive_label)
        return cls(tuple(classes), positive), Target(rows, labels[rows])

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    def strata(self, truth: np.ndarray) -> np.ndarray:
        return truth

    def univariate_scores(self, matrix: np.ndarray, offsets: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return f_scores(matrix, offsets, truth)

    def default_metric(self, truth: np.ndarray) -> str:
        sizes = np.bincount(truth)
        return "balanced_accuracy" if _IMBALANCE * sizes.min() < sizes.max() else "accuracy"

    def chance(self, truth: np.ndarray) -> Chance:
        return Chance("balanced_accuracy", 1 / len(np.unique(truth)))


def _positive_class(classes: list[str], sizes: np.ndarray, label: str | None) -> int | None:
    """The class that `label` names, or else the smaller of two."""
    if label is None:
        return int(sizes[1] <= sizes[0]) if len(classes) == 2 else None
    [place] = places_among(classes, [label])
    if place is None:
        detail = f"positive_label: there is no {quoted(label)}. The labels are {listing(classes)}."
        raise InvalidInput("unknown_label", detail)
    if len(classes) > 2:
        detail = f"positive_label needs two classes, and the target has {len(classes)}. Leave it out."
        raise InvalidInput("incompatible_settings", detail)
    return place
