"""Uploaded tables."""

import contextlib
import itertools
from collections.abc import Iterator

import sqlalchemy as sa

from swarmsift.tables.table import Table

from . import idempotency, tables
from .database import OUTAGES, Database, now, one, owned
from .errors import Conflict
from .schema import UNFINISHED, datasets, jobs

_PARTS_AT_ONCE = 64


@contextlib.contextmanager
def storing(
    database: Database, *, owner: str, dataset_id: str, table: Table, description: str
) -> Iterator[sa.Connection]:
    """Yields the transaction in which the dataset comes to exist. If that fails, nothing stays behind.

    A large table's parts go first, in several transactions, so that heartbeats can pass between them.
    """
    statements, large = tables.inserts(dataset_id, table), table.values.size > _PARTS_AT_ONCE * tables.PART_CELLS
    try:
        for _ in range(table.values.size // (_PARTS_AT_ONCE * tables.PART_CELLS) * large):
            with database.transaction() as connection:
                for statement in itertools.islice(statements, _PARTS_AT_ONCE):
                    connection.execute(*statement)
        with database.transaction() as connection:
            for statement in statements:
                connection.execute(*statement)
            connection.execute(
                sa.insert(datasets).values(id=dataset_id, owner=owner, created_at=now(), description=description)
            )
            yield connection
    except BaseException:
        with contextlib.suppress(*OUTAGES):
            # A commit whose answer was lost may have gone through.
            if large and not database.rows(sa.select(datasets.c.id).where(datasets.c.id == dataset_id)):
                tables.erase(database, dataset_id)
        raise


def get(database: Database, *, owner: str, dataset_id: str) -> sa.Row:
    return one(database.rows(sa.select(datasets).where(owned(datasets, owner, dataset_id))), "dataset", dataset_id)


def load(database: Database, *, owner: str, dataset_id: str) -> Table:
    one(
        database.rows(sa.select(datasets.c.id).where(owned(datasets, owner, dataset_id))),
        "dataset",
        dataset_id,
    )
    return tables.load(database, dataset_id)


def hold(connection: sa.Connection, owner: str, dataset_id: str, *, shared: bool = True) -> None:
    """Until the transaction ends, the dataset cannot be deleted, or with `shared` off, given to a new job."""
    query = sa.select(datasets.c.id).where(owned(datasets, owner, dataset_id)).with_for_update(read=shared)
    one(connection.execute(query).all(), "dataset", dataset_id)


def delete(database: Database, *, owner: str, dataset_id: str) -> None:
    needs_it = jobs.c.status.in_(UNFINISHED) & (
        (jobs.c.dataset_id == dataset_id) | (jobs.c.test_dataset_id == dataset_id)
    )
    with database.transaction() as connection:
        hold(connection, owner, dataset_id, shared=False)
        if job_id := connection.scalar(sa.select(jobs.c.id).where(needs_it).limit(1)):
            raise Conflict("dataset_in_use", f"Job {job_id} still needs this dataset. Cancel it, or wait for it.")
        connection.execute(sa.delete(datasets).where(datasets.c.id == dataset_id))
        idempotency.forget(connection, dataset_id)
    tables.erase(database, dataset_id)
