"""A table as bytes, in parts that fit any database.

Part 0 is a JSON header, and the rest are the cells, column by column. Such a part starts with a byte that
gives its cells' size and a byte of decimals. Size 8 is little-endian float64. Smaller cells are integers, to be
divided by 10 to the decimals, of which the lowest stands for a missing cell. Format 1 differs in its header only.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from swarmsift.errors import quoted
from swarmsift.tables.table import Column, Spelling, Table

from .errors import Unavailable

FORMAT = 2
PART_CELLS = 1 << 18  # at most 2 MB a part
_FLOAT_BYTES = 8
_INTEGER_BYTES = (1, 2, 4)
_MOST_DECIMALS = 7  # with more, a 4-byte integer holds too small a range to be of use
_SAMPLED_CELLS = 500  # enough to rule out most wrong numbers of decimals without a pass over the part


def _integer_bytes(largest: float, scale: float) -> int | None:
    """The smallest integer size that holds `largest * scale`, if any does."""
    for size in _INTEGER_BYTES:
        if largest < np.iinfo(f"i{size}").max / scale:
            return size
    return None


def encode_cells(cells: np.ndarray) -> bytes:
    """Most tables are short decimals, which as integers take a fraction of the time to write. Nothing is rounded."""
    sample = cells[:: len(cells) // _SAMPLED_CELLS + 1]
    largest = max(np.fmax.reduce(cells), -np.fmin.reduce(cells))
    for decimals in range(_MOST_DECIMALS + 1):
        scale = 10.0**decimals
        size = _integer_bytes(largest, scale)
        if size is None or not np.array_equal(np.rint(sample * scale) / scale, sample, equal_nan=True):
            continue
        scaled = np.rint(cells * scale)
        missing = np.isnan(cells)
        if (missing | (scaled / scale == cells)).all():
            scaled[missing] = np.iinfo(f"i{size}").min
            return bytes([size, decimals]) + scaled.astype(f"<i{size}").tobytes()
    return bytes([_FLOAT_BYTES, 0]) + cells.astype("<f8", copy=False).tobytes()


def decode_cells(part: bytes) -> np.ndarray:
    size, decimals = part[:2]
    if size == _FLOAT_BYTES:
        return np.frombuffer(part, "<f8", offset=2)
    integers = np.frombuffer(part, f"<i{size}", offset=2)
    return np.where(integers == np.iinfo(integers.dtype).min, np.nan, integers / 10.0**decimals)


def encode(table: Table) -> Iterator[bytes]:
    """Yield the parts in order."""
    header = {
        "format": FORMAT,
        "part_cells": PART_CELLS,
        "n_rows": table.n_rows,
        "columns": [[column.name, column.kind, column.missing, column.reason] for column in table.columns],
        "levels": table.levels,
        "target": table.target,
        "spellings": table.spellings,
        "verbatim": table.verbatim,
        "read_as": table.read_as,
        "units": table.units,
        "named_id": table.named_id,
    }
    yield json.dumps(header).encode()
    cells = table.values.reshape(-1)
    for start in range(0, len(cells), PART_CELLS):
        yield encode_cells(cells[start : start + PART_CELLS])


def _from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """It kept the spellings of the target alone."""
    spellings = {header["target"]: ["", header["spellings"]]} if header["spellings"] else {}
    return header | {"format": 2, "spellings": spellings, "verbatim": [], "read_as": {}, "units": {}, "named_id": None}


def _current(header: dict[str, Any]) -> dict[str, Any]:
    if header.get("format") == 1:
        header = _from_format_1(header)
    if header.get("format") != FORMAT:
        raise Unavailable(
            "unknown_table_format",
            f"The table is stored in format {quoted(header.get('format'))}, and this swarmsift reads up to {FORMAT}. "
            "If a newer swarmsift stored it, upgrade this one.",
        )
    return header


class StoredTable:
    """A table of which only the header has been read. `read_part` gives a part by its number."""

    def __init__(self, read_part: Callable[[int], bytes]) -> None:
        header = _current(json.loads(read_part(0)))
        self._read_part = read_part
        self._part_cells: int = header["part_cells"]
        self.n_rows: int = header["n_rows"]
        columns = [Column(*fields) for fields in header["columns"]]
        described = {name: header[name] for name in ("levels", "target", "verbatim", "read_as", "units", "named_id")}
        spellings = {name: Spelling(*fields) for name, fields in header["spellings"].items()}
        self.without_rows = Table(columns, np.empty((len(columns), 0)), spellings=spellings, **described)

    def n_bytes(self, n_columns: int | None = None) -> int:
        """In memory, of so many columns or else all."""
        return _FLOAT_BYTES * self.n_rows * (n_columns or len(self.without_rows.columns))

    def load(self) -> Table:
        values = np.empty((len(self.without_rows.columns), self.n_rows))
        cells = values.reshape(-1)
        for number, start in enumerate(range(0, len(cells), self._part_cells), 1):
            cells[start : start + self._part_cells] = decode_cells(self._read_part(number))
        return replace(self.without_rows, values=values)

    def load_columns(self, names: Iterable[str], most_rows: int | None = None) -> Table:
        """In the table's order. Only the parts that hold them are read."""
        table = self.without_rows
        positions = sorted({table.positions[name] for name in names})
        n_rows = min(self.n_rows, most_rows or self.n_rows)
        values = np.empty((len(positions), n_rows))
        cells_of = lru_cache(maxsize=1)(lambda part: decode_cells(self._read_part(part + 1)))
        for column, position in zip(values, positions):
            row = 0
            while row < n_rows:
                part, start = divmod(position * self.n_rows + row, self._part_cells)
                piece = cells_of(part)[start : start + n_rows - row]
                column[row : row + len(piece)] = piece
                row += len(piece)
        return replace(table, columns=[table.columns[position] for position in positions], values=values)
