"""A table as stored bytes. Format 1: part 0 is a JSON header, and the rest are its cells, column by column,
as little-endian float64."""

import json
from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from ..optimizers.table import Column, Table
from .database import Database
from .errors import NotFound
from .schema import parts

FORMAT = 1
PART_CELLS = 1 << 20


def inserts(holder_id: str, table: Table) -> Iterator[tuple[sa.Insert, dict]]:
    header = {
        "format": FORMAT,
        "n_rows": table.n_rows,
        "columns": [[column.name, column.kind, column.missing, column.reason] for column in table.columns],
        "levels": table.levels,
        "target": table.target,
        "spellings": table.spellings,
    }
    yield sa.insert(parts), {"holder_id": holder_id, "number": 0, "data": json.dumps(header).encode()}
    cells = table.values.astype("<f8", copy=False).reshape(-1)
    for number, start in enumerate(range(0, len(cells), PART_CELLS), 1):
        yield (
            sa.insert(parts),
            {"holder_id": holder_id, "number": number, "data": cells[start : start + PART_CELLS].tobytes()},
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
    for number, start in enumerate(range(0, len(cells), PART_CELLS), 1):
        cells[start : start + PART_CELLS] = np.frombuffer(part(number), "<f8")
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
