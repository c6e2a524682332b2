"""A table as stored bytes. Format 1: part 0 is a JSON header, and the rest are its cells, column by column.

A part starts with a byte that gives its cells' size and a byte of decimals. Size 8 is little-endian float64.
Smaller cells are integers, to be divided by 10 to the decimals, of which the lowest stands for a missing one.
"""

import json
from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from swarmsift.tables.table import Column, Table

from .database import Database
from .errors import NotFound
from .schema import parts

FORMAT = 1
PART_CELLS = 1 << 18
_MOST_DECIMALS = 7


def _encode(cells: np.ndarray) -> bytes:
    """Most tables are short decimals, which as integers take a fraction of the time to write. Nothing is rounded."""
    some, largest = cells[:: len(cells) // 500 + 1], max(np.fmax.reduce(cells), -np.fmin.reduce(cells))
    for decimals in range(_MOST_DECIMALS + 1):
        scale = 10.0**decimals
        size = next((size for size in (1, 2, 4) if largest < (2 ** (8 * size - 1) - 1) / scale), None)
        if size and np.array_equal(np.rint(some * scale) / scale, some, equal_nan=True):
            scaled = np.rint(cells * scale)
            if ((gaps := np.isnan(cells)) | (scaled / scale == cells)).all():
                scaled[gaps] = np.iinfo(f"i{size}").min
                return bytes([size, decimals]) + scaled.astype(f"<i{size}").tobytes()
    return bytes([8, 0]) + cells.astype("<f8", copy=False).tobytes()


def _decode(part: bytes) -> np.ndarray:
    if part[0] == 8:
        return np.frombuffer(part, "<f8", offset=2)
    integers = np.frombuffer(part, f"<i{part[0]}", offset=2)
    return np.where(integers == np.iinfo(integers.dtype).min, np.nan, integers / 10.0 ** part[1])


def inserts(holder_id: str, table: Table) -> Iterator[tuple[sa.Insert, dict]]:
    header = {
        "format": FORMAT,
        "part_cells": PART_CELLS,
        "n_rows": table.n_rows,
        "columns": [[column.name, column.kind, column.missing, column.reason] for column in table.columns],
        "levels": table.levels,
        "target": table.target,
        "spellings": table.spellings,
    }
    yield sa.insert(parts), {"holder_id": holder_id, "number": 0, "data": json.dumps(header).encode()}
    cells = table.values.reshape(-1)
    for number, start in enumerate(range(0, len(cells), PART_CELLS), 1):
        yield (
            sa.insert(parts),
            {"holder_id": holder_id, "number": number, "data": _encode(cells[start : start + PART_CELLS])},
        )


_PART = sa.select(parts.c.data).where(parts.c.holder_id == sa.bindparam("id"), parts.c.number == sa.bindparam("number"))


def load(database: Database, holder_id: str) -> Table:
    def part(number: int) -> bytes:
        found = database.rows(_PART, {"id": holder_id, "number": number})
        if not found:
            raise NotFound("dataset", holder_id)
        return found[0].data

    header = json.loads(part(0))
    values = np.empty((len(header["columns"]), header["n_rows"]))
    cells = values.reshape(-1)
    for number, start in enumerate(range(0, len(cells), step := header["part_cells"]), 1):
        cells[start : start + step] = _decode(part(number))
    return Table(
        [Column(*facts) for facts in header["columns"]],
        values,
        header["levels"],
        header["target"],
        header["spellings"],
    )


def erase(database: Database, *holder_ids: str) -> None:
    """A part at a time, so that SQLite's one writer is never held for long."""
    for holder_id, number in database.rows(
        sa.select(parts.c.holder_id, parts.c.number).where(parts.c.holder_id.in_(holder_ids))
    ):
        database.change(sa.delete(parts).where(parts.c.holder_id == holder_id, parts.c.number == number))
    if database.is_sqlite:  # the write-ahead log still holds the old pages
        database.rows(sa.text("PRAGMA wal_checkpoint(TRUNCATE)"))
