"""The stored parts of tables. A table's holder is the dataset or the job that it belongs to.

A holder's further table numbers its parts from a higher `first_part`, so whatever erases one table erases all.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from swarmsift.tables.table import Table

from . import table_format
from .database import Database
from .errors import NotFound
from .schema import parts

_PARTS_ERASED_AT_ONCE = 16
_DELETE_PART = sa.delete(parts).where(parts.c.holder_id == sa.bindparam("id"), parts.c.number == sa.bindparam("part"))
_PART = sa.select(parts.c.data).where(parts.c.holder_id == sa.bindparam("id"), parts.c.number == sa.bindparam("number"))


def to_parts(holder_id: str, table: Table, first_part: int = 0) -> Iterator[dict[str, Any]]:
    """Yield the rows for `insert`. Each is encoded only when it is needed."""
    for number, data in enumerate(table_format.encode(table), first_part):
        yield {"holder_id": holder_id, "number": number, "data": data}


def insert(connection: sa.Connection, rows: Iterable[dict[str, Any]]) -> None:
    for row in rows:
        connection.execute(sa.insert(parts), row)


def stored(database: Database, holder_id: str, first_part: int = 0) -> table_format.StoredTable:
    def read_part(number: int) -> bytes:
        found = database.rows(_PART, {"id": holder_id, "number": first_part + number})
        if not found:
            raise NotFound("dataset", holder_id)
        return found[0].data

    return table_format.StoredTable(read_part)


def erase(database: Database, *holder_ids: str) -> None:
    """Delete tables a few parts at a time, so that SQLite's one write lock is never held for long."""
    keys = database.rows(sa.select(parts.c.holder_id, parts.c.number).where(parts.c.holder_id.in_(holder_ids)))
    for start in range(0, len(keys), _PARTS_ERASED_AT_ONCE):
        batch = [{"id": key.holder_id, "part": key.number} for key in keys[start : start + _PARTS_ERASED_AT_ONCE]]
        with database.transaction() as connection:
            connection.execute(_DELETE_PART, batch)
    if database.is_sqlite:  # the write-ahead log still holds the old pages
        database.rows(sa.text("PRAGMA wal_checkpoint(TRUNCATE)"))
