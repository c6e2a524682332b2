"""A parsed table: one float64 matrix, and what each column's numbers stand for."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted, unknown_column

Kind = Literal["numeric", "categorical", "date", "identifier", "text", "constant"]
FEATURE_KINDS = ("numeric", "categorical")


@dataclass(slots=True)
class Column:
    name: str
    kind: Kind
    missing: int = 0
    reason: str | None = None


def number_text(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def label_key(text: str) -> str:
    """What stays of a label when case, spacing, a full stop and the spelling of a number are set aside."""
    plain = " ".join(unicodedata.normalize("NFKC", text).split()).casefold().removesuffix(".")
    try:
        number = float(plain)
    except ValueError:
        return plain
    return number_text(number) if abs(number) < 2**53 and "_" not in plain else plain


@dataclass
class Table:
    """`values` is (columns, rows), with NaN for a missing cell and seconds since 1970 for a date.

    A column in `levels` holds positions in its list of texts. `spellings` keeps how the file wrote a
    numeric target's labels, such as +1.
    """

    columns: list[Column]
    values: np.ndarray
    levels: dict[str, list[str]] = field(default_factory=dict)
    target: str | None = None
    spellings: dict[str, str] = field(default_factory=dict)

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
        present, codes = ~np.isnan(cells), np.full(len(cells), -1)
        distinct, codes[present] = np.unique(cells[present], return_inverse=True)
        if name in self.levels:
            return codes, [self.levels[name][int(code)] for code in distinct]
        spellings = self.spellings if name == self.target else {}
        return codes, [spellings.get(text, text) for text in map(number_text, distinct.tolist())]

    def read_like(self, other: "Table", names: Sequence[str]) -> np.ndarray:
        """The named columns of `other` in this table's numbers. A new category counts as missing."""
        if absent := [name for name in names if name not in other.positions]:
            raise InvalidInput("missing_column", f"The rows lack these columns: {listing(absent)}.")
        values = other.values[[other.positions[name] for name in names]]
        for at, name in enumerate(names):
            if name in self.levels or name in other.levels:
                codes, texts = other.coded(name)
                values[at] = np.append(self._numbers(name, texts, codes), np.nan)[codes]
        return values

    def _numbers(self, name: str, texts: list[str], codes: np.ndarray) -> list[float]:
        if name in self.levels:
            exact = {text: code for code, text in enumerate(self.levels[name])}
            alike = {label_key(text): code for text, code in exact.items()}
            return [exact.get(text, alike.get(label_key(text), np.nan)) for text in texts]
        numbers = []
        for code, text in enumerate(texts):
            try:
                numbers.append(float(text))
            except ValueError:
                row = int(np.argmax(codes == code)) + 1
                detail = f"Column {quoted(name)} must hold numbers, but row {row} has {quoted(text)}."
                raise InvalidInput("not_a_number", detail) from None
        return numbers
