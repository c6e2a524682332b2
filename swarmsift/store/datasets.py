"""Uploaded tables."""

import contextlib
import itertools
from collections.abc import Iterator

import orjson
import sqlalchemy as sa

from swarmsift.schemas import Notice
from swarmsift.tables.table import Table

from . import idempotency, table_format, tables
from .database import OUTAGES, Database, now
from .errors import Conflict
from .queries import JsonPage, Paging, newest_first, one, owned
from .schema import UNFINISHED, datasets, jobs

_PARTS_PER_TRANSACTION = 16  # at most 32 MB


@contextlib.contextmanager
def storing(
    database: Database, *, owner: str, dataset_id: str, table: Table, description: str
) -> Iterator[sa.Connection]:
    """Yields the transaction in which the dataset comes to exist. If that fails, nothing stays behind.

    A large table's parts go first, in several transactions. Heartbeats pass while the next parts are encoded.
    """
    parts = tables.to_parts(dataset_id, table)
    early_transactions = table.values.size // (_PARTS_PER_TRANSACTION * table_format.PART_CELLS)
    row = {"id": dataset_id, "owner": owner, "created_at": now(), "description": description}
    try:
        for _ in range(early_transactions):
            encoded = list(itertools.islice(parts, _PARTS_PER_TRANSACTION))
            with database.transaction() as connection:
                tables.insert(connection, encoded)
        with database.transaction() as connection:
            tables.insert(connection, parts)
            connection.execute(sa.insert(datasets).values(row))
            yield connection
    except BaseException:
        with contextlib.suppress(*OUTAGES):
            # A commit whose answer was lost may have gone through.
            if early_transactions and not database.rows(_select_id(owner, dataset_id)):
                tables.erase(database, dataset_id)
        raise


def _select_id(owner: str, dataset_id: str) -> sa.Select:
    return sa.select(datasets.c.id).where(owned(datasets, owner, dataset_id))


def get(database: Database, *, owner: str, dataset_id: str) -> sa.Row:
    return one(database.rows(sa.select(datasets).where(owned(datasets, owner, dataset_id))), "dataset", dataset_id)


def page(database: Database, paging: Paging) -> JsonPage:
    length = sa.func.length(datasets.c.description)
    return newest_first(database, sa.select(datasets), length, paging, lambda row: row.description.encode())


def stored_table(database: Database, *, owner: str, dataset_id: str) -> table_format.StoredTable:
    one(database.rows(_select_id(owner, dataset_id)), "dataset", dataset_id)
    return tables.stored(database, dataset_id)


def warnings(database: Database, dataset_id: str) -> list[Notice]:
    """Those from reading its file."""
    row = one(
        database.rows(sa.select(datasets.c.description).where(datasets.c.id == dataset_id)), "dataset", dataset_id
    )
    return [Notice(**notice) for notice in orjson.loads(row.description)["warnings"]]


def lock(connection: sa.Connection, owner: str, dataset_id: str, *, shared: bool) -> None:
    """Lock the dataset until the transaction ends. New jobs share the lock; deleting takes it alone."""
    query = _select_id(owner, dataset_id).with_for_update(read=shared)
    one(connection.execute(query).all(), "dataset", dataset_id)


def delete(database: Database, *, owner: str, dataset_id: str) -> None:
    uses_it = (jobs.c.dataset_id == dataset_id) | (jobs.c.test_dataset_id == dataset_id)
    unfinished_job = sa.select(jobs.c.id).where(jobs.c.status.in_(UNFINISHED), uses_it).limit(1)
    with database.transaction() as connection:
        lock(connection, owner, dataset_id, shared=False)
        if job_id := connection.scalar(unfinished_job):
            raise Conflict("dataset_in_use", f"Job {job_id} still needs this dataset. Cancel it, or wait for it.")
        connection.execute(sa.delete(datasets).where(datasets.c.id == dataset_id))
        idempotency.forget(connection, dataset_id)
    tables.erase(database, dataset_id)
