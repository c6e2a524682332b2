"""A file's cells as its format holds them, before any column is given a meaning."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import listing, quoted
from swarmsift.schemas import Notice
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import Kind

CHUNK_CELLS = 400_000  # parsed at a time
EXACT_INTEGERS = 2**53  # a float64 holds every whole number below this
_MOST_NAMED = 8  # columns or values, in one warning


def cell_text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return listing(names[:_MOST_NAMED]) + more


class StrayText(NamedTuple):
    """The first word in a column of numbers."""

    column: str
    place: str  # such as "line 7"
    word: str

    def describe(self) -> str:
        return f"Column {quoted(self.column)} holds numbers, but {self.place} has {quoted(self.word)}."


class Tile(NamedTuple):
    """A parsed part of a table, and its place in it."""

    first_row: int
    first_column: int
    frame: pd.DataFrame


class _Warned(NamedTuple):
    notice: Notice
    messages: list[str]
    further_columns: list[str]


@dataclass
class Cells:
    """`values` is (columns, rows). A column in `texts` holds positions in its list of distinct texts."""

    format: str
    names: list[str]
    values: np.ndarray
    named: bool = True  # by the file, and not c0, c1, ...
    texts: dict[int, list[str]] = field(default_factory=dict)
    declared_kinds: dict[int, Kind] = field(default_factory=dict)
    verbatim: set[int] = field(default_factory=set)  # the file lists their texts, so none is a slip for another
    declared_target: int | None = None
    decimal: str | None = "."  # None when the file gives no sign
    lines: np.ndarray | None = None  # each row's line in the file
    written: Callable[[Sequence[int]], Iterable[Sequence[str]]] | None = None  # some rows' cells, as the file has them
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    stray_texts: list[StrayText] = field(default_factory=list)
    retyped: set[int] = field(default_factory=set)  # columns of texts in which some were once numbers or booleans
    parsed_texts: dict[int, list[tuple[str, float]]] = field(default_factory=dict)  # the commonest, with their numbers
    units: dict[int, str] = field(default_factory=dict)
    _warned: dict[str, _Warned] = field(default_factory=dict)

    def warn(self, code: str, message: str, column: str | None = None) -> None:
        """A code gets one warning. It keeps the first message, and names the further columns that it is about."""
        if code not in self._warned:
            self._warned[code] = _Warned(Notice(code=code, message=message), [message], [])
            self.warnings.append(self._warned[code].notice)
            return
        notice, messages, columns = self._warned[code]
        if column is not None:
            columns.append(column)
        elif message not in messages and len(messages) < _MOST_NAMED:
            messages.append(message)
        also = [f"The same goes for {_first_few(columns)}."] if columns else []
        notice.message = " ".join(messages + also)

    def warn_of(self, code: str, message: str, names: list[str]) -> None:
        if names:
            self.warn(code, f"{message}: {_first_few(names)}.")

    def where(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def as_text(self, column: int) -> list[str]:
        """Turn a column of numbers into one of texts."""
        if column not in self.texts:
            codes, distinct = pd.factorize(self.values[column])
            self.values[column] = np.where(codes < 0, np.nan, codes)
            self.texts[column] = list(map(number_text, distinct.tolist()))
            self.retyped.add(column)
        return self.texts[column]


def default_names(count: int) -> list[str]:
    return [f"c{at}" for at in range(count)]


def _copy_numbers(frame: pd.DataFrame, into: np.ndarray) -> set[int]:
    """Returns the columns that it left out, which hold text."""
    dtype_kinds = np.array([dtype.kind for dtype in frame.dtypes])
    is_numeric = np.isin(dtype_kinds, list("iuf"))
    numeric = np.flatnonzero(is_numeric)
    numbers = (frame if is_numeric.all() else frame.iloc[:, numeric]).to_numpy(float, na_value=np.nan).T
    into[numeric] = numbers
    # A float cannot tell such whole numbers apart, and they are ids more often than amounts.
    is_integer = dtype_kinds[numeric] != "f"
    too_long = (np.abs(numbers[is_integer]) >= EXACT_INTEGERS).any(axis=1)
    return {*np.flatnonzero(~is_numeric).tolist(), *numeric[is_integer][too_long].tolist()}


def _stacked(frames: Iterable[pd.DataFrame]) -> Iterator[Tile]:
    first_row = 0
    for frame in frames:
        yield Tile(first_row, 0, frame)
        first_row += len(frame)
        del frame  # before the next is parsed


def fill(cells: Cells, frames: Iterable[pd.DataFrame]) -> Cells:
    """From consecutive frames, each with all the columns."""
    return fill_tiles(cells, _stacked(frames))


def fill_tiles(cells: Cells, tiles: Iterable[Tile]) -> Cells:
    """Copy tiles, from the top down, into `cells.values`. A column that holds text in any of them is text in all."""
    codebooks: defaultdict[int, dict[str, int]] = defaultdict(dict)
    bands: defaultdict[tuple[int, int], set[int]] = defaultdict(set)  # the columns of text, from one row to another

    def encode(column: int, rows: slice, source: Any) -> None:
        codes, distinct = pd.factorize(source)
        texts = distinct.tolist()
        if not set(map(type, texts)) <= {str}:
            texts = list(map(cell_text, texts))
            cells.retyped.add(column)
        book = codebooks[column]
        known = [book.setdefault(text, len(book)) for text in texts]
        cells.values[column, rows] = np.array([*known, np.nan])[codes]

    n_rows = 0
    for first_row, first_column, frame in tiles:
        n_rows = first_row + len(frame)
        rows = slice(first_row, n_rows)
        text_columns = _copy_numbers(frame, cells.values[first_column:, rows])
        for at in sorted(text_columns):
            encode(first_column + at, rows, frame.iloc[:, at])
        bands[first_row, n_rows].update(first_column + at for at in text_columns)
        del frame  # before the next is parsed
    for band, text_columns in bands.items():
        rows = slice(*band)
        for column in codebooks.keys() - text_columns:
            encode(column, rows, cells.values[column, rows])
    cells.texts = {column: list(book) for column, book in codebooks.items()}
    if n_rows < cells.values.shape[1]:
        cells.values = np.ascontiguousarray(cells.values[:, :n_rows])
    return cells
