"""Comparisons. One is only a named set of ordinary jobs, so its status is worked out from theirs."""

from collections.abc import Callable, Collection

import sqlalchemy as sa

from . import idempotency, jobs, schema, specs, tables
from .database import Database, now
from .queries import JsonPage, Paging, newest_first, one, owned
from .schema import UNFINISHED, Status, comparisons

_JOB = schema.jobs.c


def _has_job(condition: sa.ColumnElement[bool]) -> sa.Exists:
    return sa.exists().where(_JOB.comparison_id == comparisons.c.id, condition)


_UNFINISHED = _has_job(_JOB.status.in_(UNFINISHED))
_BEGUN = _has_job(_JOB.status.in_([status for status in Status if status != Status.QUEUED]))
_STATUS = sa.case(
    (~_BEGUN, Status.QUEUED.value),
    (_UNFINISHED, Status.RUNNING.value),
    (_has_job(_JOB.status == Status.CANCELLED), Status.CANCELLED.value),
    (_has_job(_JOB.status == Status.FAILED), Status.FAILED.value),
    else_=Status.SUCCEEDED.value,
)
_WITHOUT_SUMMARY = sa.select(
    comparisons.c.id, comparisons.c.owner, comparisons.c.created_at, comparisons.c.description, _STATUS.label("status")
)


def add(connection: sa.Connection, submission: jobs.Submission, *, comparison_id: str, description: str) -> None:
    row = {"id": comparison_id, "owner": submission.owner, "created_at": now(), "description": description}
    connection.execute(sa.insert(comparisons).values(row))
    jobs.add(connection, submission, comparison_id)


def get(database: Database, *, owner: str, comparison_id: str) -> sa.Row:
    """Return the comparison with its `status`, and its `summary` if that was saved."""
    query = _WITHOUT_SUMMARY.add_columns(comparisons.c.summary).where(owned(comparisons, owner, comparison_id))
    return one(database.rows(query), "comparison", comparison_id)


def page(
    database: Database,
    paging: Paging,
    as_json: Callable[[sa.Row], bytes],
    *,
    status: Status | None,
    dataset_id: str | None,
) -> JsonPage:
    """List comparisons with their `status`, and without their summaries."""
    query = _WITHOUT_SUMMARY
    if status:
        query = query.where(query.selected_columns.status == status)
    if dataset_id:
        query = query.where(_has_job(_JOB.dataset_id == dataset_id))
    return newest_first(database, query, sa.func.length(comparisons.c.description), paging, as_json)


def count_jobs_by_status(database: Database, comparison_id: str) -> dict[str, int]:
    return jobs.count_by_status(database, _JOB.comparison_id == comparison_id)


def unfinished_among(database: Database, comparison_ids: Collection[str]) -> list[str]:
    query = sa.select(comparisons.c.id).where(comparisons.c.id.in_(comparison_ids), _UNFINISHED)
    return [row.id for row in database.rows(query)]


def save_summary(database: Database, comparison_id: str, summary: str) -> None:
    database.change(sa.update(comparisons).where(comparisons.c.id == comparison_id).values(summary=summary))


def cancel(database: Database, *, owner: str, comparison_id: str) -> None:
    get(database, owner=owner, comparison_id=comparison_id)  # refuses another owner's
    with database.transaction() as connection:
        jobs.cancel_where(connection, _JOB.comparison_id == comparison_id)


def delete(database: Database, *, owner: str, comparison_id: str) -> None:
    get(database, owner=owner, comparison_id=comparison_id)  # refuses another owner's
    delete_jobs = sa.delete(schema.jobs).where(_JOB.comparison_id == comparison_id).returning(_JOB.id)
    with database.transaction() as connection:
        job_ids = connection.scalars(delete_jobs).all()
        connection.execute(sa.delete(comparisons).where(comparisons.c.id == comparison_id))
        specs.erase(connection, comparison_id)
        idempotency.forget(connection, comparison_id)
    tables.erase(database, *job_ids)
