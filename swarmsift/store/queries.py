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
    query = query.where(columns.owner == paging.owner).order_by(columns.id.desc())
    if paging.after is not None:
        query = query.where(columns.id < paging.after)
    # The extra row tells whether another page follows.
    lengths = database.rows(query.with_only_columns(length).limit(paging.limit + 1))
    totals = itertools.accumulate((row[0] for row in lengths[: paging.limit]), initial=0)
    n_fetched = min(sum(total < _MOST_PAGE_CHARACTERS for total in totals), paging.limit)
    rows = database.rows(query.limit(n_fetched))

    items: list[bytes] = []
    size = 0
    for row in rows:
        items.append(as_json(row))
        size += len(items[-1])
        if size >= _MOST_PAGE_CHARACTERS:
            break
    has_more = bool(items) and len(items) < len(lengths)
    return JsonPage(items, rows[len(items) - 1].id if has_more else None)
