"""Connections to a SQLite file."""

import sqlite3
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import sqlalchemy as sa

from .errors import Unavailable

BEGIN = "BEGIN IMMEDIATE"  # SQLite cannot wait for the write lock once it has read, so it takes the lock first
_OLDEST_VERSION = (3, 35)  # the first with RETURNING
_PRAGMAS = (
    "page_size=16384",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
    "journal_size_limit=8388608",
)


def _prepare(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        detail = (
            f"This Python has SQLite {sqlite3.sqlite_version}, and swarmsift needs 3.35 or later. "
            "Use a newer Python, or set SWARMSIFT_DATABASE_URL to a PostgreSQL database."
        )
        raise Unavailable("unsuitable_database", detail)
    engine = sa.create_engine(url, connect_args={"timeout": 20}, pool_size=8, max_overflow=16, **options)
    sa.event.listen(engine, "connect", _prepare)
    return engine


def migration_lock(_: sa.Connection) -> AbstractContextManager[None]:
    """The transaction already keeps other processes out."""
    return nullcontext()
