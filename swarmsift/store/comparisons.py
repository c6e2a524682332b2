"""Comparisons. One is only a named set of ordinary jobs, so its status is worked out from theirs."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import sqlalchemy as sa

from . import idempotency, jobs, schema, tables
from .database import Database, now, one, owned
from .schema import UNFINISHED, Status, comparisons, results

_MEMBERS = schema.jobs.c


class Standing(NamedTuple):
    status: Status
    counts: dict[str, int]


def add(connection: sa.Connection, submission: jobs.Submission, *, comparison_id: str, description: str) -> None:
    row = {"id": comparison_id, "owner": submission.owner, "created_at": now(), "description": description}
    connection.execute(sa.insert(comparisons).values(row))
    jobs.add(connection, submission, comparison_id)


def get(database: Database, *, owner: str, comparison_id: str) -> sa.Row:
    return one(
        database.rows(sa.select(comparisons).where(owned(comparisons, owner, comparison_id))),
        "comparison",
        comparison_id,
    )


def _any_member(*conditions: sa.ColumnElement[bool]) -> sa.Exists:
    return sa.exists().where(_MEMBERS.comparison_id == comparisons.c.id, *conditions)


def using(dataset_id: str) -> sa.Exists:
    return _any_member(_MEMBERS.dataset_id == dataset_id)


_BUSY = _any_member(_MEMBERS.status.in_(UNFINISHED))
_BEGUN = _any_member(_MEMBERS.status.in_([status for status in Status if status != Status.QUEUED]))
STATUS = sa.case(
    (~_BEGUN, Status.QUEUED.value),
    (_BUSY, Status.RUNNING.value),
    *((_any_member(_MEMBERS.status == status), status.value) for status in (Status.CANCELLED, Status.FAILED)),
    else_=Status.SUCCEEDED.value,
)


def standing(database: Database, comparison_id: str) -> Standing:
    status = database.rows(sa.select(STATUS).select_from(comparisons).where(comparisons.c.id == comparison_id))
    counts = (
        sa.select(_MEMBERS.status, sa.func.count())
        .where(_MEMBERS.comparison_id == comparison_id)
        .group_by(_MEMBERS.status)
    )
    return Standing(Status(one(status, "comparison", comparison_id)[0]), dict(map(tuple, database.rows(counts))))


def unfinished_among(database: Database, comparison_ids: Collection[str]) -> list[str]:
    return [
        row.id for row in database.rows(sa.select(comparisons.c.id).where(comparisons.c.id.in_(comparison_ids), _BUSY))
    ]


def job_results(database: Database, job_ids: list[str]) -> Iterator[sa.Row]:
    for start in range(0, len(job_ids), 20):
        yield from database.rows(sa.select(results).where(results.c.job_id.in_(job_ids[start : start + 20])))


def save_summary(database: Database, comparison_id: str, summary: str) -> None:
    database.change(sa.update(comparisons).where(comparisons.c.id == comparison_id).values(summary=summary))


def cancel(database: Database, *, owner: str, comparison_id: str) -> None:
    get(database, owner=owner, comparison_id=comparison_id)
    with database.transaction() as connection:
        jobs.cancel_where(connection, _MEMBERS.comparison_id == comparison_id)


def delete(database: Database, *, owner: str, comparison_id: str) -> None:
    get(database, owner=owner, comparison_id=comparison_id)
    with database.transaction() as connection:
        job_ids = connection.scalars(
            sa.delete(schema.jobs).where(_MEMBERS.comparison_id == comparison_id).returning(_MEMBERS.id)
        ).all()
        connection.execute(sa.delete(comparisons).where(comparisons.c.id == comparison_id))
        idempotency.forget(connection, comparison_id)
    tables.erase(database, *job_ids)
