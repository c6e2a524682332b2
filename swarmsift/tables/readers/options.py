"""What a request may say about its file."""

import codecs
from dataclasses import dataclass
from typing import IO, Annotated, Literal, Self

from pydantic import Field, Json, field_validator, model_validator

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
    upload_bytes: int = 0  # before unpacking. `read_cells` measures it
