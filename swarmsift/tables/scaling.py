"""The steps that turn numeric columns into a model's input.

Each step learns its numbers once, from training rows. It applies them in place to an array of shape
(columns, rows), and hands the same numbers to the two exports.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

_MOST_QUANTILES = 1000  # scikit-learn's default
_LARGEST_INPUT = 1e150  # its square still fits a float64
_LARGEST_OUTPUT = 1e15  # its square, summed over the columns, still fits a float32


class Step(ABC):
    @abstractmethod
    def apply(self, numbers: np.ndarray) -> None: ...

    @abstractmethod
    def transformer(self) -> Any:
        """The step as a fitted scikit-learn transformer."""

    @abstractmethod
    def onnx(self, op: Any, cells: str) -> str:
        """Add the step to an ONNX graph through `op`. `cells` and the result name (rows, columns) tensors."""


@dataclass(frozen=True)
class FillGaps(Step):
    medians: np.ndarray  # 0 for a column without a value

    @classmethod
    def learn(cls, numbers: np.ndarray) -> Self:
        ranked = np.sort(numbers, axis=1)  # gaps sort last; np.nanmedian is many times slower
        known = np.count_nonzero(~np.isnan(ranked), axis=1)[:, None]
        middle_pair = np.take_along_axis(ranked, np.hstack([(known - 1) // 2, known // 2]), axis=1)
        return cls(np.nan_to_num(middle_pair.mean(axis=1)))

    def apply(self, numbers: np.ndarray) -> None:
        np.copyto(numbers, self.medians[:, None], where=np.isnan(numbers))
        np.clip(numbers, -_LARGEST_INPUT, _LARGEST_INPUT, out=numbers)

    def transformer(self) -> Any:
        from sklearn.impute import SimpleImputer

        return SimpleImputer(strategy="median", keep_empty_features=True).fit(self.medians[None])

    def onnx(self, op: Any, cells: str) -> str:
        return op("Where", op("IsNaN", cells), self.medians, cells)


@dataclass(frozen=True)
class ToQuantiles(Step):
    """A value becomes the share of training values below it. One that equals several marks takes their middle."""

    marks: np.ndarray  # (columns, marks), at evenly spaced shares from 0 to 1

    @classmethod
    def learn(cls, numbers: np.ndarray) -> Self:
        ranked = np.sort(numbers, axis=1)
        n_rows = ranked.shape[1]
        if n_rows <= _MOST_QUANTILES:
            return cls(ranked)
        places = np.linspace(0, 1, _MOST_QUANTILES) * (n_rows - 1)
        return cls(np.array([np.interp(places, np.arange(n_rows), column) for column in ranked]))

    def apply(self, numbers: np.ndarray) -> None:
        shares = np.linspace(0, 1, self.marks.shape[1])
        for cells, marks in zip(numbers, self.marks):
            highest = np.interp(cells, marks, shares)
            lowest = -np.interp(-cells, -marks[::-1], -shares[::-1])
            cells[:] = np.where(cells <= marks[0], 0, np.where(cells >= marks[-1], 1, (highest + lowest) / 2))

    def transformer(self) -> Any:
        from sklearn.preprocessing import QuantileTransformer

        transformer = QuantileTransformer(n_quantiles=self.marks.shape[1], subsample=None).fit(self.marks.T)
        transformer.quantiles_ = self.marks.T.copy()  # fitting rounds them, which would split equal marks
        return transformer

    def onnx(self, op: Any, cells: str) -> str:
        """ONNX has no sorted search, so this bisects each column's marks in one flat array."""
        n_columns, n_marks = self.marks.shape
        stride = 1 << n_marks.bit_length()
        padded = np.pad(self.marks, ((0, 0), (0, stride - n_marks)), constant_values=np.inf)
        flat = op("Identity", padded.ravel())
        starts = np.arange(n_columns) * stride

        def first_place_failing(comparison: str) -> str:
            place = op("Identity", starts)
            for halvings in range(1, n_marks.bit_length() + 1):
                jump = stride >> halvings
                holds = op(comparison, op("Gather", flat, op("Add", place, jump - 1)), cells)
                place = op("Where", holds, op("Add", place, jump), place)
            return place

        first_equal = first_place_failing("Less")
        first_above = first_place_failing("LessOrEqual")
        low = op("Gather", flat, op("Sub", first_equal, 1))
        high = op("Gather", flat, first_equal)
        between_marks = op("Div", op("Sub", cells, high), op("Sub", high, low))
        n_equal = op.double(op("Sub", first_above, first_equal))
        among_equals = op("Div", op("Sub", n_equal, 1.0), 2.0)
        offset = op("Where", op("Equal", first_equal, first_above), between_marks, among_equals)
        rank = op("Add", op.double(op("Sub", first_equal, starts)), offset)
        share = op("Div", rank, max(n_marks - 1.0, 1.0))
        share = op("Where", op("GreaterOrEqual", cells, self.marks[:, -1]), 1.0, share)
        return op("Where", op("LessOrEqual", cells, self.marks[:, 0]), 0.0, share)


@dataclass(frozen=True)
class Rescale(Step):
    """Under every scaling a column is centred: that moves no distance, and spares float32's digits."""

    scaling: str
    means: np.ndarray
    units: np.ndarray

    @classmethod
    def learn(cls, numbers: np.ndarray, scaling: str) -> Self:
        means = numbers.mean(axis=1)
        extents = np.ptp(numbers, axis=1)
        units = np.ones(len(numbers))
        if scaling == "minmax":
            units = extents
        elif scaling == "standard":
            units = (numbers - means[:, None]).std(axis=1)
        return cls(scaling, means, np.where((extents > 0) & (units > 0), units, 1))

    def apply(self, numbers: np.ndarray) -> None:
        numbers -= self.means[:, None]
        numbers /= self.units[:, None]
        np.clip(numbers, -_LARGEST_OUTPUT, _LARGEST_OUTPUT, out=numbers)

    def transformer(self) -> Any:
        from sklearn.preprocessing import RobustScaler, StandardScaler

        if self.scaling == "standard":
            scaler = StandardScaler().fit(self.means[None])
            scaler.var_ = self.units**2
        else:  # MinMaxScaler multiplies where this divides, which rounds otherwise and can send a tree the other way
            scaler = RobustScaler(with_scaling=self.scaling == "minmax", quantile_range=(0, 100)).fit(self.means[None])
        scaler.scale_ = self.units
        return scaler

    def onnx(self, op: Any, cells: str) -> str:
        return op("Div", op("Sub", cells, self.means), self.units)


def standardised(cells: np.ndarray) -> np.ndarray:
    """Along the last axis, in their own precision. A constant is only centred."""
    centred = cells - cells.mean(axis=-1, keepdims=True)
    spreads = centred.std(axis=-1, keepdims=True)
    return centred / np.where(spreads > 0, spreads, 1)


def learn_and_apply(numbers: np.ndarray, scaling: str) -> list[Step]:
    """The steps of a scaling, each learnt from what the one before made of `numbers`."""
    steps: list[Step] = []

    def add(step: Step) -> None:
        step.apply(numbers)
        steps.append(step)

    add(FillGaps.learn(numbers))
    if scaling == "quantile":
        add(ToQuantiles.learn(numbers))
    add(Rescale.learn(numbers, scaling))
    return steps
