"""What kind of target a job predicts, and everything that follows from that alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from swarmsift.errors import Incompatible, InvalidInput, listing, quoted

from .labels import class_labels, target_fault
from .separation import f_scores, linear_f_scores
from .spelling import places_among
from .table import Table

# From this ratio between the largest and the smallest class, accuracy all but ignores the smallest.
_IMBALANCE = 4
_FEWEST_ROWS_OF_A_REAL_CLASS = 5  # fewer are as likely mistyped labels, and cannot reach every fold
FEWEST_ROWS_OF_FULL_WEIGHT = 10  # where a search weighs classes alike, a smaller one counts for less: it is mostly luck
_FEW_VALUES = 10
# Codes of classes have about equal counts, whereas a measurement has a thin tail.
_WELL_FILLED_ROWS = 5
_WELL_FILLED_SHARE = 0.2  # of the mean count
_MOST_BANDS = 5
_FEWEST_ROWS_IN_A_BAND = 20
_LARGEST_TARGET = 1e100  # its square, summed, still fits a float64


class Target(NamedTuple):
    rows: np.ndarray  # the table's rows that have a target
    truth: np.ndarray  # the encoded target of those rows


class Chance(NamedTuple):
    """What guessing scores, by a metric under which no way of guessing scores more."""

    metric: str
    score: float


class Task(ABC):
    name: ClassVar[str]

    @property
    @abstractmethod
    def n_outputs(self) -> int:
        """How many numbers a model gives for a row."""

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

    def spread(self, truth: np.ndarray) -> float:
        """The unit of those parameters of a model that are measured as the target is."""
        return 1.0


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
    def n_outputs(self) -> int:
        """A score for each class, or of two classes for the second alone."""
        return 1 if len(self.classes) == 2 else len(self.classes)

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    def strata(self, truth: np.ndarray) -> np.ndarray:
        return truth

    def univariate_scores(self, matrix: np.ndarray, offsets: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return f_scores(matrix, offsets, truth)

    def default_metric(self, truth: np.ndarray) -> str:
        sizes = np.bincount(truth)
        if np.count_nonzero(sizes >= _FEWEST_ROWS_OF_A_REAL_CLASS) >= 2:
            sizes = sizes[sizes >= _FEWEST_ROWS_OF_A_REAL_CLASS]
        return "balanced_accuracy" if _IMBALANCE * sizes.min() < sizes.max() else "accuracy"

    def chance(self, truth: np.ndarray) -> Chance:
        return Chance("balanced_accuracy", 1 / len(np.unique(truth)))


@dataclass(frozen=True)
class Regression(Task):
    """The target is its own encoding."""

    name = "regression"

    @classmethod
    def of_column(cls, table: Table, name: str) -> tuple[Self, Target]:
        cells = numeric_target(table, name)
        rows = np.flatnonzero(~np.isnan(cells))
        if len(np.unique(cells[rows])) < 2:
            raise InvalidInput("constant_target", f"The target {quoted(name)} never varies. Name another target.")
        if np.abs(cells[rows]).max() > _LARGEST_TARGET:
            raise InvalidInput("invalid_target", f"The target {quoted(name)} has a value beyond {_LARGEST_TARGET:g}.")
        return cls(), Target(rows, cells[rows])

    @property
    def n_outputs(self) -> int:
        return 1

    def strata(self, truth: np.ndarray) -> np.ndarray:
        """Bands of about equal size."""
        n_bands = int(np.clip(len(truth) // _FEWEST_ROWS_IN_A_BAND, 2, _MOST_BANDS))
        edges = np.quantile(truth, np.arange(1, n_bands) / n_bands)
        return np.unique(np.searchsorted(edges, truth), return_inverse=True)[1]

    def univariate_scores(self, matrix: np.ndarray, offsets: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return linear_f_scores(matrix, offsets, truth)

    def default_metric(self, truth: np.ndarray) -> str:
        return "r2"

    def chance(self, truth: np.ndarray) -> Chance:
        return Chance("r2", 0.0)

    def spread(self, truth: np.ndarray) -> float:
        return float(truth.std())


def numeric_target(table: Table, name: str) -> np.ndarray:
    """With NaN for a gap. Categories that are all numbers will do."""
    cells = table.values[table.positions[name]]
    if name not in table.levels:
        return cells
    codes, texts = table.coded(name)
    numbers = []
    for text in texts:
        try:
            numbers.append(float(text))
        except ValueError:
            detail = f"Regression needs a target of numbers, but {quoted(name)} holds {quoted(text)}."
            raise InvalidInput("not_a_number", detail) from None
    return np.append(numbers, np.nan)[codes]


def usual_task(table: Table, name: str) -> str:
    """Text is classes. So are numbers with few values, and whole numbers that are all well filled or called so."""
    if name in table.levels:
        return Classification.name
    cells = table.values[table.positions[name]]
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if len(values) <= min(_FEW_VALUES, max(counts.sum() / 2, 3)):
        return Classification.name
    if (values % 1).any() or target_fault(table, name):
        return Regression.name
    well_filled = counts.min() >= max(_WELL_FILLED_ROWS, _WELL_FILLED_SHARE * counts.mean())
    return Classification.name if well_filled or name.casefold() in ("class", "label") else Regression.name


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
        raise Incompatible(detail)
    return place
