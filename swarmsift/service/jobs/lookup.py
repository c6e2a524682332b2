"""Reads the caller's jobs."""

import json
from functools import partial

import sqlalchemy as sa

from swarmsift.service.context import Caller
from swarmsift.service.waiting import read_after_wait
from swarmsift.store import jobs
from swarmsift.store.errors import Conflict
from swarmsift.store.schema import Status


async def read_job(caller: Caller, job_id: str, wait: float = 0) -> sa.Row:
    read = partial(jobs.get, caller.database, owner=caller.owner, job_id=job_id)
    return await read_after_wait(caller, read, wait)


def require_success(job: sa.Row) -> None:
    """Raise a Conflict that says why, unless the job has a result."""
    if job.status != Status.SUCCEEDED:
        why = json.loads(job.error)["detail"] if job.error else "Its progress holds the best subset so far."
        raise Conflict(f"job_{job.status}", f"The job has no result: its status is {job.status}. {why}")
