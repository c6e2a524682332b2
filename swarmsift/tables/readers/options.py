"""What a request may say about its file, and the limits on any file."""

import codecs
from dataclasses import dataclass
from typing import IO, Annotated, Literal, Self

from pydantic import Field, Json, field_validator, model_validator

from swarmsift.errors import TooLarge
from swarmsift.schemas import Strict
from swarmsift.settings import Limits
from swarmsift.tables.table import Kind

WHITESPACE = " "
_DELIMITER_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "whitespace": WHITESPACE,
    "space": WHITESPACE,
    "comma": ",",
    "semicolon": ";",
}
_PYTHON_CELL_COST = 10  # a cell held as a Python object takes about this many times a number's memory


class ReadOptions(Strict):
    target: str | None = None
    """The label column, by name."""
    target_index: int | None = Field(None, ge=0)
    """The label column, by position from 0."""
    id_column: str | None = None
    """A column that names the rows. It is never selected, and `labels` is joined by it."""
    header: bool | None = None
    """Whether the first row holds the names; by default told from the cells."""
    encoding: str | None = None
    """A Python codec name such as utf-8, cp1252 or gb18030; by default detected."""
    delimiter: str | None = None
    """One character, or tab or whitespace; by default detected."""
    decimal: Literal[".", ","] | None = None
    """By default told from the numbers."""
    sheet: str | None = None
    """A workbook's sheet, by name or position from 0; by default the largest."""
    transpose: bool = False
    """The file has features as rows and samples as columns."""
    kinds: Annotated[dict[str, Kind] | Json[dict[str, Kind]], Field(union_mode="left_to_right")] = Field(
        default_factory=dict
    )
    """JSON such as {"zip": "categorical"}, to overrule the kinds that were recognised."""

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        delimiter = _DELIMITER_NAMES.get(delimiter or "", delimiter)
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
            raise ValueError("give one ASCII character, or tab or whitespace")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_codec(cls, encoding: str | None) -> str | None:
        try:
            return encoding and b"    ".decode(encoding, "ignore")[:0] + codecs.lookup(encoding).name
        except (LookupError, ValueError):
            raise ValueError("not a text encoding; try utf-8, cp1252 or gb18030") from None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.target is not None and self.target_index is not None:
            raise ValueError("give target or target_index, not both")
        return self


@dataclass
class Request:
    """One file to read."""

    file: IO[bytes]
    options: ReadOptions
    limits: Limits
    keep_empty_rows: bool = False


def too_large(what: str, limit: int, setting: str) -> TooLarge:
    return TooLarge(
        "too_large", f"The file has {what}, and the limit is {limit:,}. The operator can raise SWARMSIFT_{setting}."
    )


def check_cells(limits: Limits, cells: int, *, as_objects: bool = False) -> None:
    most = limits.max_cells // (_PYTHON_CELL_COST if as_objects else 1)
    if cells > most:
        raise too_large(f"{cells:,} cells or more, empty ones included", most, "MAX_CELLS")


def most_rows(limits: Limits, columns: int) -> int:
    """Of a table whose cells are held as Python objects."""
    return min(limits.max_rows, limits.max_cells // _PYTHON_CELL_COST // max(columns, 1))


def check_shape(limits: Limits, rows: int, columns: int, *, as_objects: bool = False) -> None:
    if columns > limits.max_columns:
        raise too_large(f"{columns:,} columns", limits.max_columns, "MAX_COLUMNS")
    if rows > limits.max_rows:
        raise too_large(f"{rows:,} rows or more", limits.max_rows, "MAX_ROWS")
    check_cells(limits, rows * columns, as_objects=as_objects)
