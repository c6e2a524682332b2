"""Jobs as workers see them. Every step is one UPDATE that holds only while the worker still has the lease,
so a job that is delivered twice runs once, and a worker that was given up on changes nothing."""

import json
import secrets
from typing import NamedTuple

import sqlalchemy as sa

from ..optimizers.result import Progress
from .database import Database, now
from .schema import Status, jobs, results

MAX_ATTEMPTS = 3
_RUNNING = jobs.c.status == Status.RUNNING
_REQUEUED = {"status": Status.QUEUED, "lease": None, "node": None}
_NEXT = sa.select(jobs.c.id).where(jobs.c.status == Status.QUEUED).order_by(jobs.c.id).limit(1)


class Lease(NamedTuple):
    job_id: str
    token: str
    spec: str
    attempt: int

    @property
    def held(self) -> sa.ColumnElement[bool]:
        return (jobs.c.id == self.job_id) & (jobs.c.lease == self.token)


def any_queued(database: Database) -> bool:
    return bool(database.rows(_NEXT))


def claim(database: Database, *, node: str, seconds: float) -> Lease | None:
    if not any_queued(database):  # an idle slot takes no write lock
        return None
    statement = (
        sa.update(jobs)
        .where(jobs.c.id == _NEXT.with_for_update(skip_locked=True).scalar_subquery())
        .values(
            status=Status.RUNNING,
            attempts=jobs.c.attempts + 1,
            lease=secrets.token_hex(8),
            lease_until=now() + seconds,
            node=node,
            started_at=sa.func.coalesce(jobs.c.started_at, now()),
        )
        .returning(jobs.c.id, jobs.c.lease, jobs.c.spec, jobs.c.attempts)
    )
    claimed = database.rows(statement)
    return Lease(*claimed[0]) if claimed else None


def running_on(database: Database, node: str) -> int:
    return database.value(sa.select(sa.func.count()).where(_RUNNING, jobs.c.node == node))


def renew(database: Database, lease: Lease, *, seconds: float, progress: Progress) -> bool:
    """False once the job was cancelled, deleted or given to another worker."""
    return bool(
        database.change(
            sa.update(jobs).where(lease.held).values(lease_until=now() + seconds, progress=progress.model_dump_json())
        )
    )


def _failure(code: str, detail: str) -> dict:
    return {
        "status": Status.FAILED,
        "error": json.dumps({"code": code, "detail": detail}),
        "finished_at": now(),
        "lease": None,
    }


def succeed(database: Database, lease: Lease, *, result: str, progress: Progress) -> bool:
    ended = {
        "status": Status.SUCCEEDED,
        "progress": progress.model_dump_json(),
        "finished_at": now(),
        "lease": None,
    }
    with database.transaction() as connection:
        if not connection.execute(sa.update(jobs).where(lease.held).values(ended)).rowcount:
            return False
        connection.execute(sa.insert(results), {"job_id": lease.job_id, "result": result})
    return True


def fail(database: Database, lease: Lease, *, code: str, detail: str) -> bool:
    return bool(database.change(sa.update(jobs).where(lease.held).values(_failure(code, detail))))


def hand_back(database: Database, which: sa.ColumnElement[bool]) -> None:
    """Requeue jobs that did nothing wrong, at no cost in attempts."""
    database.change(sa.update(jobs).where(_RUNNING, which).values(**_REQUEUED, attempts=jobs.c.attempts - 1))


def reap(database: Database) -> list[sa.Row]:
    """Requeue the jobs whose workers fell silent, or fail those that have had their attempts."""
    expired = _RUNNING & (jobs.c.lease_until < now())
    if not database.rows(sa.select(jobs.c.id).where(expired).limit(1)):
        return []
    detail = (
        f"The job's worker died or froze in each of {MAX_ATTEMPTS} attempts. It may need more memory than the "
        "worker has: lower max_search_rows or prefilter, or give the worker more."
    )
    steps = (
        (jobs.c.attempts >= MAX_ATTEMPTS, _failure("worker_lost", detail)),
        (jobs.c.attempts < MAX_ATTEMPTS, _REQUEUED),
    )
    return [
        row
        for which, values in steps
        for row in database.rows(
            sa.update(jobs).where(expired, which).values(values).returning(jobs.c.id, jobs.c.status)
        )
    ]
