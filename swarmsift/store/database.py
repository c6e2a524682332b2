"""Connections, transactions, the database's clock and migrations, on SQLite or PostgreSQL."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from swarmsift.logs import log
from swarmsift.settings import Settings

from .errors import Unavailable

REVISION = "0002"
_MIGRATION_LOCK = 0x5357_4654  # "SWFT": any number that other programs are unlikely to lock
_WAIT_FOR_DATABASE_S = 60
# The last option keeps a frozen process from holding its row locks.
_POSTGRESQL = {"connect_timeout": 3, "tcp_user_timeout": 5000, "options": "-c idle_in_transaction_session_timeout=10s"}
# What a lost, busy or full database raises.
OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError, sa.exc.TimeoutError)


class now(sa.FunctionElement):
    """Seconds since 1970 by the database's clock, the only one that all machines share."""

    type = sa.Double()
    inherit_cache = True


@compiles(now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    # 2440587.5 is the Julian day on which 1970 began.
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


def new_id(prefix: str) -> str:
    """Make an id from the time and a random part. Ids sort by age, so they also serve as paging cursors."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(7)}"


def age_s(identifier: str) -> float:
    """The seconds since `new_id` made this id."""
    microseconds = int(identifier.partition("_")[2][:14], 16)
    return time.time() - microseconds / 1e6


def _prepare_sqlite(connection: Any, _: Any) -> None:
    for pragma in (
        "page_size=16384",
        "journal_mode=WAL",
        "synchronous=FULL",
        "foreign_keys=ON",
        "secure_delete=ON",
        "journal_size_limit=8388608",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = settings.data_dir / "swarmsift.db"
        if not path.exists():
            path.touch(mode=0o600)
        return sa.URL.create("sqlite", database=str(path))
    url = sa.make_url(settings.database_url.get_secret_value())
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


class Database:
    """A pool of connections in autocommit, so that a lone statement is one round trip. `transaction` groups several."""

    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": 20} if self.is_sqlite else _POSTGRESQL,
            pool_pre_ping=not self.is_sqlite,
            pool_size=8,
            max_overflow=16,
            hide_parameters=True,
        )
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)

    def rows(self, query: sa.Executable, parameters: dict[str, Any] | None = None) -> Sequence[sa.Row]:
        with self.engine.connect() as connection:
            return connection.execute(query, parameters).all()

    def value(self, query: sa.Executable) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(query)
        return found[0][0] if found else None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:  # the driver's commit and rollback end what BEGIN starts
            # SQLite cannot wait for the write lock once it has read, so it takes the lock first.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield connection

    def change(self, statement: sa.Executable) -> int:
        """Run one statement that writes, and return how many rows it touched."""
        with self.engine.connect() as connection:
            return connection.execute(statement).rowcount

    def migrate(self) -> None:
        """Bring the schema up to date. Several processes may do so at once, and the database may still be starting."""
        give_up = time.monotonic() + _WAIT_FOR_DATABASE_S
        while True:
            try:
                return self._migrate()
            except OUTAGES as error:
                if time.monotonic() > give_up:
                    raise Unavailable(
                        "database_unavailable", f"The database cannot be reached: {cause(error)}"
                    ) from None
                log.warning("waiting for the database", cause=cause(error))
                time.sleep(0.5)

    def _migrate(self) -> None:
        if sa.inspect(self.engine).has_table("alembic_version"):
            found = self.value(sa.text("SELECT version_num FROM alembic_version"))
            if found == REVISION:
                return
            if found is not None and found > REVISION:
                raise Unavailable("newer_database", "A newer swarmsift wrote this database. Upgrade this one.")
        from alembic import command, config

        with self.transaction() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            command.upgrade(alembic, "head")


def cause(error: Exception) -> str:
    """The first line of the driver's own message."""
    return str(getattr(error, "orig", error)).partition("\n")[0]
