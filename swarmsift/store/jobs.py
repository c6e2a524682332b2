"""Jobs as their owners see them: create, read, cancel and delete."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import sqlalchemy as sa

from swarmsift.errors import InvalidInput
from swarmsift.progress import Progress

from . import datasets, idempotency, leases, specs, tables
from .database import Database, now
from .errors import Conflict, QueueFull
from .job_spec import JobSpec
from .queries import JsonPage, Paging, newest_first, one, owned
from .schema import QUICK_S, UNFINISHED, Lane, Status, jobs, results

_NO_PROGRESS = Progress().model_dump_json()
_INSERT = sa.insert(jobs).values(
    status=Status.QUEUED,
    attempts=0,
    spent_s=0,
    callback_attempts=0,
    created_at=now(),
    turn=now() + sa.bindparam("delay"),
    progress=_NO_PROGRESS,
)
_TURN_S = 60  # each job of a comparison queues as if it came this much later, so that others pass between them
_QUEUED = sa.select(sa.func.count()).where(jobs.c.owner == sa.bindparam("owner"), jobs.c.status == Status.QUEUED)

_STATES = sa.select(jobs.c.id, jobs.c.status, jobs.c.progress).where(jobs.c.id.in_(sa.bindparam("ids", expanding=True)))


class NewJob(NamedTuple):
    spec: specs.SplitSpec
    dataset_id: str
    test_dataset_id: str | None
    calls_back: bool
    memory: int  # expected, in bytes

    @classmethod
    def of(cls, spec: JobSpec, memory: int, large_values: specs.LargeValues) -> "NewJob":
        return cls(large_values.split(spec), spec.dataset_id, spec.test_dataset_id, bool(spec.callback_url), memory)

    def with_seed(self, seed: int) -> "NewJob":
        return self._replace(spec=self.spec._replace(small=self.spec.small | {"seed": seed}))


class Submission(NamedTuple):
    """Jobs that are queued together."""

    owner: str
    jobs: dict[str, NewJob]  # by id
    large_values: specs.LargeValues  # of their specs
    core_seconds: float  # expected, for them all
    most_queued: int  # the owner's limit


class JobState(NamedTuple):
    status: str
    progress: str  # as JSON


def _check_room(connection: sa.Connection, submission: Submission) -> None:
    count = len(submission.jobs)
    limit = submission.most_queued
    if count > limit:
        raise InvalidInput(
            "too_many_jobs", f"That makes {count} jobs, and the queue holds {limit}. Ask for fewer runs."
        )
    already_queued = connection.execute(_QUEUED, {"owner": submission.owner}).scalar_one()
    if already_queued + count > limit:
        raise QueueFull("queue_full", f"You may have {limit} jobs queued. Wait for some to finish, or cancel some.")


def _lock_datasets(connection: sa.Connection, submission: Submission) -> None:
    new = submission.jobs.values()
    dataset_ids = {job.dataset_id for job in new} | {job.test_dataset_id for job in new if job.test_dataset_id}
    for dataset_id in sorted(dataset_ids):  # one order for everyone avoids deadlocks
        datasets.lock(connection, submission.owner, dataset_id, shared=True)


def add(connection: sa.Connection, submission: Submission, comparison_id: str | None = None) -> None:
    _check_room(connection, submission)
    _lock_datasets(connection, submission)
    shared = {
        "owner": submission.owner,
        "comparison_id": comparison_id,
        "lane": Lane.QUICK if submission.core_seconds < QUICK_S else Lane.LONG,
    }
    rows = [
        {
            **shared,
            "id": job_id,
            **specs.columns(job.spec),
            "dataset_id": job.dataset_id,
            "test_dataset_id": job.test_dataset_id,
            "memory": job.memory,
            "delay": place * _TURN_S,
            "callback_due": 0 if job.calls_back else None,
        }
        for place, (job_id, job) in enumerate(submission.jobs.items())
    ]
    connection.execute(_INSERT, rows)
    submission.large_values.insert(connection, comparison_id or next(iter(submission.jobs)))


def get(database: Database, *, owner: str, job_id: str) -> sa.Row:
    return one(database.rows(sa.select(jobs).where(owned(jobs, owner, job_id))), "job", job_id)


def get_with_result(database: Database, *, owner: str, job_id: str) -> sa.Row:
    """`result` and its `version` are None until the job has succeeded."""
    query = sa.select(jobs, results.c.result, results.c.version).outerjoin(results)
    return one(database.rows(query.where(owned(jobs, owner, job_id))), "job", job_id)


def page(
    database: Database,
    paging: Paging,
    as_json: Callable[[sa.Row], bytes],
    *,
    status: Status | None,
    dataset_id: str | None,
    in_comparison: bool | None,
) -> JsonPage:
    """List jobs without their results."""
    query = sa.select(jobs)
    if status:
        query = query.where(jobs.c.status == status)
    if dataset_id:
        query = query.where(jobs.c.dataset_id == dataset_id)
    if in_comparison is not None:
        query = query.where(jobs.c.comparison_id.is_not(None) if in_comparison else jobs.c.comparison_id.is_(None))
    length = sa.func.length(jobs.c.spec) + sa.func.length(jobs.c.progress)
    return newest_first(database, query, length, paging, as_json)


def unfinished_among(database: Database, job_ids: Collection[str]) -> dict[str, JobState]:
    found = database.rows(_STATES, {"ids": list(job_ids)})
    return {row.id: JobState(row.status, row.progress) for row in found if row.status in UNFINISHED}


def count_by_status(database: Database, *conditions: sa.ColumnElement[bool]) -> dict[str, int]:
    query = sa.select(jobs.c.status, sa.func.count().label("jobs")).where(*conditions).group_by(jobs.c.status)
    return {row.status: row.jobs for row in database.rows(query)}


def longest_wait_s(database: Database) -> float:
    return database.value(sa.select(now() - sa.func.min(jobs.c.created_at)).where(jobs.c.status == Status.QUEUED)) or 0


def cancel_where(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """A running job's worker finds its lease gone at the next heartbeat, and stops."""
    leases.end(connection, which & jobs.c.status.in_(UNFINISHED), Status.CANCELLED)


def cancel(database: Database, *, owner: str, job_id: str) -> sa.Row:
    with database.transaction() as connection:
        cancel_where(connection, owned(jobs, owner, job_id))
    return get_with_result(database, owner=owner, job_id=job_id)


def delete(database: Database, *, owner: str, job_id: str) -> None:
    with database.transaction() as connection:
        deleted = connection.execute(sa.delete(jobs).where(owned(jobs, owner, job_id)).returning(jobs.c.comparison_id))
        if comparison_id := one(deleted.all(), "job", job_id).comparison_id:
            raise Conflict("job_in_comparison", f"The job belongs to comparison {comparison_id}. Delete that instead.")
        specs.erase(connection, job_id)
        idempotency.forget(connection, job_id)
    tables.erase(database, job_id)
