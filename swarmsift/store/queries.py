"""Finding and listing the rows of one owner."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from .database import Database
from .errors import NotFound


class RowPage(NamedTuple):
    rows: Sequence[sa.Row]
    next_cursor: str | None


def owned(table: sa.Table, owner: str, identifier: str) -> sa.ColumnElement[bool]:
    """Match the row with this id only if it is this owner's, so that others cannot tell that it exists."""
    if not identifier.isprintable():  # PostgreSQL refuses a NUL
        return sa.false()
    return (table.c.id == identifier) & (table.c.owner == owner)


def one(rows: Sequence[sa.Row], kind: str, identifier: str) -> sa.Row:
    """Return the row that a look-up by id found, or raise NotFound."""
    if not rows:
        raise NotFound(kind, identifier)
    return rows[0]


def newest_first(database: Database, query: sa.Select, *, owner: str, limit: int, after: str | None) -> RowPage:
    """Return one page of the owner's rows. The query must select `id` and `owner`."""
    columns = query.selected_columns
    query = query.where(columns.owner == owner).order_by(columns.id.desc())
    if after is not None:
        query = query.where(columns.id < after)
    rows = database.rows(query.limit(limit + 1))  # the extra row tells whether another page follows
    next_cursor = rows[limit - 1].id if len(rows) > limit else None
    return RowPage(rows[:limit], next_cursor)
