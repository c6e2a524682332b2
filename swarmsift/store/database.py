"""Connections, transactions, the database's clock and migrations, on SQLite or PostgreSQL."""

import importlib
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
from .location import database_url

REVISION = "0002"
_WAIT_FOR_DATABASE_S = 60
# Waiting does not mend these. A failure to connect carries no error code, only its text.
_REFUSALS = ("authentication failed", "no password supplied", "no pg_hba.conf entry", "unsupported startup parameter")
_CANNOT_CREATE = ("42501", "3F000")  # PostgreSQL's insufficient_privilege and invalid_schema_name
# What a lost, busy or full database raises.
OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError, sa.exc.TimeoutError)
FAILURES = (sa.exc.DBAPIError, *OUTAGES)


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


class Database:
    """A pool of connections in autocommit, so that a lone statement is one round trip. `transaction` groups several."""

    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        # Imported only now, so that a process on SQLite does not load PostgreSQL's driver.
        self._backend = importlib.import_module(".sqlite" if self.is_sqlite else ".postgresql.engine", __package__)
        self.engine: sa.Engine = self._backend.create_engine(url, isolation_level="AUTOCOMMIT", hide_parameters=True)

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
            connection.exec_driver_sql(self._backend.BEGIN)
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
            except FAILURES as error:
                if not _may_pass(error) or time.monotonic() > give_up:
                    raise unusable(error) from None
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

        with self.transaction() as connection, self._backend.migration_lock(connection):
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            command.upgrade(alembic, "head")


def cause(error: Exception) -> str:
    """The first line of the driver's own message."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _may_pass(error: Exception) -> bool:
    return isinstance(error, OUTAGES) and not any(refusal in cause(error) for refusal in _REFUSALS)


def unusable(error: Exception) -> Unavailable:
    """One of FAILURES, as a message for the operator who starts a process."""
    detail = f"The database cannot be used: {cause(error)}"
    if getattr(getattr(error, "orig", None), "sqlstate", None) in _CANNOT_CREATE:
        detail += ". The role needs a schema on its search path with: GRANT USAGE, CREATE ON SCHEMA name TO role"
    return Unavailable("database_unavailable", detail)
