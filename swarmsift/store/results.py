"""What a succeeded job leaves: its result, the rows that its model trains on, and its held-out predictions."""

from collections.abc import Iterator

import sqlalchemy as sa

from swarmsift.selection.result import Result
from swarmsift.tables.table import Table

from . import tables
from .database import Database
from .schema import results

_LOADED_AT_ONCE = 20  # a result can be megabytes, and a comparison can have thousands
_FIRST_PART_OF_PREDICTIONS = 1_000_000_000  # stored data depends on it; no training table has this many parts


def add(
    connection: sa.Connection, *, job_id: str, result_json: str, training: Table, predictions: Table | None
) -> None:
    connection.execute(sa.insert(results), {"job_id": job_id, "result": result_json})
    tables.insert(connection, tables.to_parts(job_id, training))
    if predictions is not None:
        tables.insert(connection, tables.to_parts(job_id, predictions, _FIRST_PART_OF_PREDICTIONS))


def predictions(database: Database, job_id: str) -> Table:
    """Raises NotFound if the job has none."""
    return tables.load(database, job_id, _FIRST_PART_OF_PREDICTIONS)


def parse(row: sa.Row) -> Result:
    """Read a row's `result` column. Never pass that text on as it is: an earlier version may have written it."""
    return Result.model_validate_json(row.result)


def of_jobs(database: Database, job_ids: list[str]) -> Iterator[tuple[str, Result]]:
    """Yield the id and result of each job that has one, in no particular order."""
    for start in range(0, len(job_ids), _LOADED_AT_ONCE):
        batch = job_ids[start : start + _LOADED_AT_ONCE]
        for row in database.rows(sa.select(results).where(results.c.job_id.in_(batch))):
            yield row.job_id, parse(row)
