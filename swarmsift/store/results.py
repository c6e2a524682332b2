"""What a succeeded job leaves: its result, its model, the rows that this trains on, and its held-out predictions."""

from collections.abc import Iterator

import sqlalchemy as sa

from swarmsift.selection.result import VERSION, Result
from swarmsift.tables.table import Table

from . import tables
from .database import Database
from .queries import one
from .schema import parts, results
from .table_format import StoredTable

_LOADED_AT_ONCE = 20  # a result can be megabytes, and a comparison can have thousands
# Stored data depends on these. No table has so many parts that it would reach the next.
_FIRST_PART_OF_PREDICTIONS = 1_000_000_000
_FIRST_PART_OF_MODEL = 2_000_000_000
_MODEL_PART_BYTES = 2 * 1024**2


def add(
    connection: sa.Connection,
    *,
    job_id: str,
    result_json: str,
    training: Table,
    model: bytes,
    predictions: Table | None,
) -> None:
    connection.execute(sa.insert(results), {"job_id": job_id, "result": result_json, "version": VERSION})
    tables.insert(connection, tables.to_parts(job_id, training))
    _insert_model(connection, job_id, model)
    if predictions is not None:
        tables.insert(connection, tables.to_parts(job_id, predictions, _FIRST_PART_OF_PREDICTIONS))


def _is_model_part(job_id: str) -> sa.ColumnElement[bool]:
    return (parts.c.holder_id == job_id) & (parts.c.number >= _FIRST_PART_OF_MODEL)


def _insert_model(connection: sa.Connection, job_id: str, model: bytes) -> None:
    starts = range(0, len(model), _MODEL_PART_BYTES)
    rows = (
        {"holder_id": job_id, "number": number, "data": model[start : start + _MODEL_PART_BYTES]}
        for number, start in enumerate(starts, _FIRST_PART_OF_MODEL)
    )
    tables.insert(connection, rows)


def replace_model(database: Database, job_id: str, model: bytes) -> None:
    """Raises NotFound if the job was deleted meanwhile."""
    lock_result = sa.select(results.c.job_id).where(results.c.job_id == job_id).with_for_update()
    with database.transaction() as connection:
        one(connection.execute(lock_result).all(), "job", job_id)
        connection.execute(sa.delete(parts).where(_is_model_part(job_id)))
        _insert_model(connection, job_id, model)


def model(database: Database, job_id: str) -> bytes:
    """Empty if the swarmsift that ran the job stored none."""
    query = sa.select(parts.c.data).where(_is_model_part(job_id)).order_by(parts.c.number)
    return b"".join(row.data for row in database.rows(query))


def predictions(database: Database, job_id: str) -> StoredTable:
    """Raises NotFound if the job has none."""
    return tables.stored(database, job_id, _FIRST_PART_OF_PREDICTIONS)


def parse(row: sa.Row) -> Result:
    """Read a row's `result` column."""
    return Result.model_validate_json(row.result)


def as_json(row: sa.Row) -> str:
    """A row's `result` in today's form, whichever version stored it."""
    return row.result if row.version == VERSION else parse(row).model_dump_json()


def of_jobs(database: Database, job_ids: list[str]) -> Iterator[tuple[str, Result]]:
    """Yield the id and result of each job that has one, in no particular order."""
    for start in range(0, len(job_ids), _LOADED_AT_ONCE):
        batch = job_ids[start : start + _LOADED_AT_ONCE]
        for row in database.rows(sa.select(results).where(results.c.job_id.in_(batch))):
            yield row.job_id, parse(row)
