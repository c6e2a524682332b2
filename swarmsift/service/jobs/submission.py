"""Queues jobs. Whatever can be refused is refused before anything is stored."""

from contextlib import AbstractContextManager

from sqlalchemy import Connection

from swarmsift.logs import log
from swarmsift.service.context import Caller
from swarmsift.service.datasets.lookup import load_table
from swarmsift.service.datasets.submission import read_upload, storing_dataset
from swarmsift.service.uploads import Upload
from swarmsift.store import idempotency, jobs
from swarmsift.store.database import new_id
from swarmsift.store.idempotency import KeyedRequest
from swarmsift.store.job_spec import JobOptions, JobSpec
from swarmsift.tables.table import Table

from .callbacks import check_callback_url
from .planning import PlannedJob, plan_job


def load_test_table(caller: Caller, options: JobOptions) -> Table | None:
    if options.test_dataset_id is None:
        return None
    return load_table(caller, options.test_dataset_id)


def new_submission(caller: Caller, specs: dict[str, JobSpec], core_seconds: float) -> jobs.Submission:
    return jobs.Submission(caller.owner, specs, core_seconds, caller.service.settings.max_queued_jobs)


def _plan(caller: Caller, options: JobOptions, dataset_id: str, table: Table) -> PlannedJob:
    check_callback_url(options.callback_url, caller.service.settings)
    return plan_job(options, dataset_id, table, load_test_table(caller, options))


def _queue(
    caller: Caller, job: PlannedJob, keyed: KeyedRequest | None, transaction: AbstractContextManager[Connection]
) -> str:
    job_id = new_id("job")
    with transaction as connection:
        idempotency.remember(connection, keyed, job_id)
        jobs.add(connection, new_submission(caller, {job_id: job.spec}, job.core_seconds))
    caller.service.wake_workers()
    log.info("job accepted", job_id=job_id, owner=caller.owner)
    return job_id


def submit_job(caller: Caller, spec: JobSpec, keyed: KeyedRequest | None) -> str:
    table = load_table(caller, spec.dataset_id)
    job = _plan(caller, spec, spec.dataset_id, table)
    return _queue(caller, job, keyed, caller.database.transaction())


def submit_dataset_and_job(caller: Caller, upload: Upload, keyed: KeyedRequest | None) -> str:
    """Store both or neither, and return the job's id."""
    options = JobOptions.parse_json(upload.fields.get("spec") or "{}", "spec")
    reading = read_upload(upload, caller.service.settings, default_target=options.target)
    dataset_id = new_id("ds")
    job = _plan(caller, options, dataset_id, reading.table)
    return _queue(caller, job, keyed, storing_dataset(caller, dataset_id, upload.name, reading))
