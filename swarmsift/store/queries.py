"""Finding and listing the rows of one owner."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from .database import Database
from .errors import NotFound

_MOST_PAGE_CHARACTERS = 8_000_000  # a page holds fewer items than were asked for if they are this large together


class JsonPage(NamedTuple):
    items: list[bytes]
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


class Paging(NamedTuple):
    owner: str
    limit: int
    after: str | None


def newest_first(
    database: Database,
    query: sa.Select,
    length: sa.ColumnElement[int],
    paging: Paging,
    as_json: Callable[[sa.Row], bytes],
) -> JsonPage:
    """Return one page of the owner's rows. The query must select `id` and `owner`.

    Rows are measured by `length` before any is fetched, since a thousand large ones would fill the memory.
    """
    columns = query.selected_columns
    newest = query.with_only_columns(columns.id).where(columns.owner == paging.owner).order_by(columns.id.desc())
    if paging.after is not None:
        newest = newest.where(columns.id < paging.after)
    newest = newest.limit(paging.limit + 1).correlate(None)  # the extra row tells whether another page follows
    measured = database.rows(sa.select(columns.id, length).where(columns.id.in_(newest)).order_by(columns.id.desc()))
    totals_before = itertools.accumulate((row[1] for row in measured), initial=0)
    ids = [row.id for row, total in zip(measured[: paging.limit], totals_before) if total < _MOST_PAGE_CHARACTERS]
    rows = database.rows(sa.select(*columns).where(columns.id.in_(ids)).order_by(columns.id.desc()))

    items: list[bytes] = []
    size = 0
    for row in rows:
        items.append(as_json(row))
        size += len(items[-1])
        if size >= _MOST_PAGE_CHARACTERS:
            break
    if len(items) < len(rows):
        return JsonPage(items, rows[len(items) - 1].id)
    return JsonPage(items, ids[-1] if len(ids) < len(measured) else None)
