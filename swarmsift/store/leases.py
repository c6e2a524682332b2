"""Jobs as workers see them. Every step is one UPDATE that holds only while the worker still has the lease,
so a job that is delivered twice runs once, and a worker that was given up on changes nothing."""

import json
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import sqlalchemy as sa

from swarmsift.progress import Progress

from . import checkpoints
from .database import Database, now
from .schema import QUICK_S, Lane, Status, jobs

SaveOutput = Callable[[sa.Connection], None]

MAX_ATTEMPTS = 3
_RUNNING = jobs.c.status == Status.RUNNING
_REQUEUED = {"status": Status.QUEUED, "lease": None, "node": None}
_CLAIM = (
    sa.update(jobs)
    .where(jobs.c.id == sa.bindparam("job_id"), jobs.c.status == Status.QUEUED)
    .values(
        status=Status.RUNNING,
        attempts=jobs.c.attempts + 1,
        lease=sa.bindparam("token"),
        lease_until=now() + sa.bindparam("seconds"),
        node=sa.bindparam("claimant"),
        started_at=sa.func.coalesce(jobs.c.started_at, now()),
    )
    .returning(jobs.c.lease, jobs.c.owner, jobs.c.attempts, jobs.c.spent_s)
)


class Lease(NamedTuple):
    """A worker's right to one job. It runs out `seconds` after it was last renewed."""

    job_id: str
    token: str
    owner: str
    attempt: int
    spent_s: float  # by earlier attempts
    seconds: float

    @property
    def held(self) -> sa.ColumnElement[bool]:
        return (jobs.c.id == self.job_id) & (jobs.c.lease == self.token)


def claim(database: Database, job_id: str, *, node: str, seconds: float) -> Lease | None:
    """None if the job is no longer queued."""
    parameters = {"job_id": job_id, "claimant": node, "seconds": seconds, "token": secrets.token_hex(8)}
    for job in database.rows(_CLAIM, parameters):
        return Lease(job_id, job.lease, job.owner, job.attempts, job.spent_s, seconds)
    return None


def renew(
    database: Database, lease: Lease, *, progress: Progress, spent_s: float, checkpoint: bytes | None = None
) -> bool:
    """Extend the lease and save the job's state. False once it was cancelled, deleted or given to another worker."""
    values = {"lease_until": now() + lease.seconds, "progress": progress.model_dump_json(), "spent_s": spent_s}
    if spent_s > QUICK_S:
        values["lane"] = Lane.LONG
    statement = sa.update(jobs).where(lease.held).values(values)
    if checkpoint is None:
        return bool(database.change(statement))
    with database.transaction() as connection:
        if held := bool(connection.execute(statement).rowcount):
            checkpoints.append(connection, lease.job_id, checkpoint)
    return held


def end(connection: sa.Connection, which: sa.ColumnElement[bool], status: Status, **values: Any) -> list[str]:
    """Give the matching jobs a final status, and return their ids. Every job ends through this function."""
    statement = sa.update(jobs).where(which).values(status=status, finished_at=now(), lease=None, **values)
    ended = list(connection.scalars(statement.returning(jobs.c.id)))
    checkpoints.discard(connection, ended)
    return ended


def succeed(database: Database, lease: Lease, *, progress: Progress, save_output: SaveOutput) -> bool:
    """End the job and save its output in one transaction. False, with nothing saved, if the lease was lost."""
    with database.transaction() as connection:
        if not end(connection, lease.held, Status.SUCCEEDED, progress=progress.model_dump_json()):
            return False
        save_output(connection)
    return True


def _fail_where(database: Database, which: sa.ColumnElement[bool], code: str, detail: str) -> list[str]:
    with database.transaction() as connection:
        return end(connection, which, Status.FAILED, error=json.dumps({"code": code, "detail": detail}))


def fail(database: Database, lease: Lease, *, code: str, detail: str) -> bool:
    """End the job with an error. False if the lease was lost."""
    return bool(_fail_where(database, lease.held, code, detail))


def _hand_back_where(database: Database, which: sa.ColumnElement[bool]) -> None:
    database.change(sa.update(jobs).where(_RUNNING, which).values(**_REQUEUED, attempts=jobs.c.attempts - 1))


def hand_back(database: Database, lease: Lease) -> None:
    """Requeue a job that did nothing wrong, at no cost in attempts."""
    _hand_back_where(database, lease.held)


def hand_back_all(database: Database, *, node: str) -> None:
    """Requeue the jobs of a node that is stopping, at no cost in attempts."""
    _hand_back_where(database, jobs.c.node == node)


def reap(database: Database) -> dict[str, Status]:
    """Requeue the jobs whose workers fell silent, or fail those that have had their attempts."""
    expired = _RUNNING & (jobs.c.lease_until < now())
    if not database.rows(sa.select(jobs.c.id).where(expired).limit(1)):
        return {}
    detail = (
        f"The job's worker died or froze in each of {MAX_ATTEMPTS} attempts. It may need more memory than the "
        "worker has: lower max_search_rows or prefilter, or give the worker more."
    )
    failed = _fail_where(database, expired & (jobs.c.attempts >= MAX_ATTEMPTS), "worker_lost", detail)
    again = sa.update(jobs).where(expired, jobs.c.attempts < MAX_ATTEMPTS).values(_REQUEUED).returning(jobs.c.id)
    return dict.fromkeys(failed, Status.FAILED) | {row.id: Status.QUEUED for row in database.rows(again)}
