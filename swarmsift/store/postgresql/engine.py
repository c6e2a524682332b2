"""How connections are made. They keep no state between transactions, which is what PgBouncer needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import sqlalchemy as sa

from swarmsift.store.errors import Unavailable

from .idle_connections import IdleConnectionCloser
from .watchdog import Watchdog, WatchedConnection

# The timeout keeps a frozen process from holding its row locks.
BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'"
_MIGRATION_LOCK = 0x5357_4654  # "SWFT": any number that other programs are unlikely to lock
_MOST_CONNECTIONS = 16
# A URL may override these. The last three notice a host that has vanished.
_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "5000", "keepalives_idle": "10", "keepalives_interval": "2"}


def _require_utf8(connection: WatchedConnection, _: Any) -> None:
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        detail = (
            f"The database's encoding is {encoding}, and swarmsift needs UTF8. "
            "Make one with: CREATE DATABASE swarmsift ENCODING 'UTF8' TEMPLATE template0"
        )
        raise Unavailable("unsuitable_database", detail)


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg", query={**_DEFAULTS, **url.query}),
        # A prepared statement would stay behind on one of PgBouncer's server connections.
        connect_args={"prepare_threshold": None, "client_encoding": "UTF8"},
        pool_pre_ping=True,
        pool_size=_MOST_CONNECTIONS,
        max_overflow=0,
        **options,
    )
    watchdog = Watchdog()
    sa.event.listen(engine, "do_connect", lambda _dialect, _entry, _arguments, keywords: watchdog.connect(keywords))
    sa.event.listen(engine, "connect", _require_utf8, insert=True)  # before SQLAlchemy reads any text
    IdleConnectionCloser(engine)
    return engine


@contextmanager
def migration_lock(connection: sa.Connection) -> Iterator[None]:
    """Wait until no other process migrates, and keep them out until the transaction ends."""
    # Processes that wait here can fill PgBouncer's pool, and the watchdog would take that for a frozen server.
    with cast(WatchedConnection, connection.connection.dbapi_connection).unwatched():
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        yield
