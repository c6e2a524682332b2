"""Reads the caller's jobs."""

import asyncio
import json
from functools import partial

import sqlalchemy as sa

from swarmsift.service.context import Caller
from swarmsift.service.datasets.lookup import dataset_name
from swarmsift.service.helpers.tasks import Account
from swarmsift.service.waiting import read_after_wait
from swarmsift.store import jobs
from swarmsift.store.errors import Conflict, NotFound
from swarmsift.store.schema import Status

from .schemas import job_json


async def read_job(caller: Caller, job_id: str, wait: float = 0) -> sa.Row:
    read = partial(jobs.get_with_result, caller.database, owner=caller.owner, job_id=job_id)
    return await read_after_wait(caller, read, wait)


async def shown(caller: Caller, job: sa.Row) -> bytes:
    return await asyncio.to_thread(job_json, caller.database, job)


def table_name(account: Account, job: sa.Row) -> str:
    """The name of the job's dataset, or the job's id if that was deleted."""
    try:
        return dataset_name(account, job.dataset_id)
    except NotFound:
        return job.id


def succeeded_job(account: Account, job_id: str) -> sa.Row:
    """With its result."""
    job = jobs.get_with_result(account.database, owner=account.owner, job_id=job_id)
    require_success(job)
    return job


def require_success(job: sa.Row) -> None:
    """Raise a Conflict that says why, unless the job has a result."""
    if job.status != Status.SUCCEEDED:
        why = json.loads(job.error)["detail"] if job.error else "Its progress holds the best subset so far."
        raise Conflict(f"job_{job.status}", f"The job has no result: its status is {job.status}. {why}")
