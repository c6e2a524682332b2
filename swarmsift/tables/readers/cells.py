"""A file's cells as its format holds them, before any column is given a meaning."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import listing, quoted
from swarmsift.schemas import Notice
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import Kind

CHUNK_CELLS = 400_000  # parsed at a time
EXACT_INTEGERS = 2**53
_MOST_LOOKED_UP = 100_000


def cell_text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


class StrayText(NamedTuple):
    """The first word in a column of numbers."""

    column: str
    place: str  # such as "line 7"
    word: str

    def describe(self) -> str:
        return f"Column {quoted(self.column)} holds numbers, but {self.place} has {quoted(self.word)}."


@dataclass
class Cells:
    """`values` is (columns, rows). A column in `texts` holds positions in its list of distinct texts."""

    format: str
    names: list[str]
    values: np.ndarray
    named: bool = True  # by the file, and not c0, c1, ...
    texts: dict[int, list[str]] = field(default_factory=dict)
    declared_kinds: dict[int, Kind] = field(default_factory=dict)
    declared_target: int | None = None
    decimal: str | None = "."  # None when the file gives no sign
    lines: np.ndarray | None = None
    written: Callable[[int, Sequence[int]], list[str]] | None = None  # how a column's numbers are spelled in some rows
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    stray_texts: list[StrayText] = field(default_factory=list)
    converted: set[int] = field(default_factory=set)  # columns of texts that became numbers or dates
    _said: dict[str, list[str]] = field(default_factory=dict)

    def warn(self, code: str, message: str) -> None:
        """There is one warning for each kind of problem, which tells of the first few cases."""
        said = self._said.setdefault(code, [])
        said.append(message)
        self.warnings = [notice for notice in self.warnings if notice.code != code] + [Notice.of_many(code, said)]

    def warn_of(self, code: str, message: str, names: list[str]) -> None:
        if names:
            self.warn(code, f"{message}: {listing(names)}.")

    def where(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def texts_of(self, column: int, distinct: np.ndarray) -> list[str]:
        """How the file first wrote each of a column's numbers."""
        if self.written is None or not 0 < len(distinct) <= _MOST_LOOKED_UP:
            return list(map(number_text, distinct.tolist()))
        first_rows = pd.Series(self.values[column]).drop_duplicates()
        return self.written(column, first_rows.index[pd.Index(first_rows).get_indexer(distinct)].tolist())

    def as_text(self, column: int) -> list[str]:
        """Turn a column of numbers into one of texts."""
        if column not in self.texts:
            codes, distinct = pd.factorize(self.values[column])
            self.texts[column] = self.texts_of(column, distinct)
            self.values[column] = np.where(codes < 0, np.nan, codes)
        return self.texts[column]


def default_names(count: int) -> list[str]:
    return [f"c{at}" for at in range(count)]


def fill(cells: Cells, frames: Any) -> Cells:
    """Copy consecutive frames into `cells.values`. A column that holds text in any of them is text in all."""
    codebooks: defaultdict[int, dict[str, int]] = defaultdict(dict)
    spans: list[tuple[slice, set[int]]] = []

    def encode(column: int, rows: slice, source: Any) -> None:
        codes, distinct = pd.factorize(source)
        book = codebooks[column]
        known = [
            book.setdefault(value if type(value) is str else cell_text(value), len(book)) for value in distinct.tolist()
        ]
        cells.values[column, rows] = np.array([*known, np.nan])[codes]

    for frame in frames:
        start = spans[-1][0].stop if spans else 0
        rows, kinds = slice(start, start + len(frame)), np.array([dtype.kind for dtype in frame.dtypes])
        numeric = np.isin(kinds, list("iuf"))
        numbers = (frame if numeric.all() else frame.iloc[:, numeric]).to_numpy(float, na_value=np.nan).T
        cells.values[np.flatnonzero(numeric), rows] = numbers
        # A float cannot tell such whole numbers apart, and they are ids more often than amounts.
        whole = np.flatnonzero(kinds[numeric] != "f")
        numeric[np.flatnonzero(numeric)[whole[(np.abs(numbers[whole]) >= EXACT_INTEGERS).any(axis=1)]]] = False
        for column in np.flatnonzero(~numeric).tolist():
            encode(column, rows, frame.iloc[:, column])
        spans.append((rows, set(np.flatnonzero(~numeric).tolist())))
        del frame, numbers  # before the next is parsed
    for rows, encoded in spans:
        for column in codebooks.keys() - encoded:
            encode(column, rows, cells.values[column, rows])
    cells.texts = {column: list(book) for column, book in codebooks.items()}
    read = spans[-1][0].stop if spans else 0
    if read < cells.values.shape[1]:
        cells.values = np.ascontiguousarray(cells.values[:, :read])
    return cells
