"""A parsed table: one float64 matrix, and what each column's numbers stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted, unknown_column
from swarmsift.schemas import Notice

from .spelling import number_text, places_among

Kind = Literal["numeric", "categorical", "date", "identifier", "text", "constant"]
FEATURE_KINDS = ("numeric", "categorical")
TRAIT = "it describes the samples, and may be the target"  # a column's reason


@dataclass(slots=True)
class Column:
    name: str
    kind: Kind
    missing: int = 0
    reason: str | None = None


class Spelling(NamedTuple):
    """How a file wrote a column's numbers."""

    layout: str  # a format specification, such as 05.0f for 02139, or none
    texts: dict[str, str]  # by the plain spelling: 1000 as 1e3

    def write(self, value: float) -> str:
        if self.layout and float(text := format(value, self.layout)) == value:
            return text
        plain = number_text(value)
        return self.texts.get(plain, plain)


@dataclass
class Table:
    """`values` is (columns, rows), with NaN for a missing cell and seconds since 1970 for a date.

    A column in `levels` holds positions in its list of texts.
    """

    columns: list[Column]
    values: np.ndarray
    levels: dict[str, list[str]] = field(default_factory=dict)
    target: str | None = None
    spellings: dict[str, Spelling] = field(default_factory=dict)  # of numbers that may be labels, codes or ids
    verbatim: list[str] = field(default_factory=list)  # columns whose texts were declared, and so are all distinct
    read_as: dict[str, Any] = field(default_factory=dict)  # what is needed to read further rows the same way
    warnings: list[Notice] = field(default_factory=list)  # from reading its file. The dataset stores them
    units: dict[str, str] = field(default_factory=dict)  # that the cells named, such as "month"
    named_id: str | None = None  # the upload's id_column

    @property
    def id_column(self) -> str | None:
        """The column that names the rows: the one that the upload named, or else the first identifier."""
        return self.named_id or next((column.name for column in self.columns if column.kind == "identifier"), None)

    @property
    def n_rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    def position(self, name: str, field: str) -> int:
        if name not in self.positions:
            raise unknown_column(field, name, list(self.positions))
        return self.positions[name]

    def coded(self, name: str) -> tuple[np.ndarray, list[str]]:
        """A column as positions in a list of the texts that occur in it; -1 where a cell is missing."""
        cells = self.values[self.positions[name]]
        present = ~np.isnan(cells)
        codes = np.full(len(cells), -1)
        distinct, codes[present] = np.unique(cells[present], return_inverse=True)
        if name in self.levels:
            return codes, [self.levels[name][int(code)] for code in distinct]
        write = self.spellings[name].write if name in self.spellings else number_text
        return codes, list(map(write, distinct.tolist()))

    def read_like(self, other: "Table", names: Sequence[str]) -> np.ndarray:
        """The named columns of `other` in this table's numbers. A new category counts as missing."""
        if absent := [name for name in names if name not in other.positions]:
            raise InvalidInput("missing_column", f"The rows lack these columns: {listing(absent)}.")
        for name in names:
            if name in self.units and other.units.get(name, self.units[name]) != self.units[name]:
                detail = f"Column {quoted(name)} is in {quoted(other.units[name])}, but was in"
                raise InvalidInput("other_unit", f"{detail} {quoted(self.units[name])} in training. Convert it.")
        values = other.values[[other.positions[name] for name in names]]
        for at, name in enumerate(names):
            if name in self.levels or name in other.levels:
                codes, texts = other.coded(name)
                values[at] = np.append(self._numbers(name, texts, codes), np.nan)[codes]
        return values

    def _numbers(self, name: str, texts: list[str], codes: np.ndarray) -> list[float]:
        if name in self.levels:
            return [np.nan if place is None else place for place in places_among(self.levels[name], texts)]
        numbers = []
        for code, text in enumerate(texts):
            try:
                numbers.append(float(text))
            except ValueError:
                row = int(np.argmax(codes == code)) + 1
                detail = f"Column {quoted(name)} must hold numbers, but row {row} has {quoted(text)}."
                raise InvalidInput("not_a_number", detail) from None
        return numbers
