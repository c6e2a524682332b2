"""Jobs as their owners see them: create, read, cancel and delete."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from ..optimizers.result import Progress
from . import datasets, tables
from .database import Database, now, one, owned
from .errors import Conflict
from .job_spec import JobSpec
from .schema import UNFINISHED, Status, jobs, results

_NO_PROGRESS = Progress().model_dump_json()
_INSERT = sa.insert(jobs).values(status=Status.QUEUED, attempts=0, created_at=now(), progress=_NO_PROGRESS)


def add(connection: sa.Connection, *, owner: str, specs: dict[str, JobSpec], comparison_id: str | None = None) -> None:
    needed = {
        dataset_id for spec in specs.values() for dataset_id in (spec.dataset_id, spec.test_dataset_id) if dataset_id
    }
    for dataset_id in sorted(needed):
        datasets.hold(connection, owner, dataset_id)
    rows = [
        {
            "id": job_id,
            "owner": owner,
            "dataset_id": spec.dataset_id,
            "test_dataset_id": spec.test_dataset_id,
            "spec": spec.model_dump_json(),
        }
        for job_id, spec in specs.items()
    ]
    connection.execute(_INSERT.values(comparison_id=comparison_id), rows)


def get(database: Database, *, owner: str, job_id: str) -> sa.Row:
    """With its `result`, or None for that."""
    query = sa.select(jobs, results.c.result).outerjoin(results).where(owned(jobs, owner, job_id))
    return one(database.rows(query), "job", job_id)


def finished_among(database: Database, job_ids: Collection[str]) -> set[str]:
    """A deleted job counts: nobody should go on waiting for it."""
    running: Sequence[sa.Row] = database.rows(sa.select(jobs.c.id, jobs.c.status).where(jobs.c.id.in_(job_ids)))
    return set(job_ids) - {row.id for row in running if row.status in UNFINISHED}


def cancel_where(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """A running job's worker finds its lease gone at the next heartbeat, and stops."""
    ended = {"status": Status.CANCELLED, "finished_at": now(), "lease": None}
    connection.execute(sa.update(jobs).where(which, jobs.c.status.in_(UNFINISHED)).values(ended))


def cancel(database: Database, *, owner: str, job_id: str) -> sa.Row:
    with database.transaction() as connection:
        cancel_where(connection, owned(jobs, owner, job_id))
    return get(database, owner=owner, job_id=job_id)


def delete(database: Database, *, owner: str, job_id: str) -> None:
    with database.transaction() as connection:
        deleted = connection.execute(sa.delete(jobs).where(owned(jobs, owner, job_id)).returning(jobs.c.comparison_id))
        if comparison_id := one(deleted.all(), "job", job_id).comparison_id:
            raise Conflict("job_in_comparison", f"The job belongs to comparison {comparison_id}. Delete that instead.")
    tables.erase(database, job_id)
