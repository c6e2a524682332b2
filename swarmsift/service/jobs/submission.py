"""Queues jobs. Whatever can be refused is refused before anything is stored."""

from contextlib import AbstractContextManager

from sqlalchemy import Connection

from swarmsift.logs import log
from swarmsift.service.bodies import Body
from swarmsift.service.datasets.lookup import load_table, stored_table
from swarmsift.service.datasets.submission import read_upload, storing_dataset
from swarmsift.service.helpers.tasks import Account, Write
from swarmsift.service.idempotency import Operation, create_once
from swarmsift.service.uploads import Upload, open_upload
from swarmsift.store import idempotency, jobs
from swarmsift.store.database import new_id
from swarmsift.store.idempotency import KeyedRequest
from swarmsift.store.job_spec import JobOptions, JobSpec
from swarmsift.store.specs import LargeValues
from swarmsift.tables.table import Table

from .callbacks import check_callback_url
from .planning import PlannedJob, plan_job


def load_test_table(account: Account, options: JobOptions) -> Table | None:
    if options.test_dataset_id is None:
        return None
    return load_table(account, stored_table(account, options.test_dataset_id))


def _plan(account: Account, options: JobOptions, dataset_id: str, table: Table) -> PlannedJob:
    check_callback_url(options.callback_url, account.settings)
    return plan_job(options, dataset_id, table, load_test_table(account, options))


def _queueing(
    account: Account, planned: PlannedJob, keyed: KeyedRequest | None, transaction: AbstractContextManager[Connection]
) -> Write[str]:
    job_id = new_id("job")
    large_values = LargeValues()
    new = {job_id: jobs.NewJob.of(planned.spec, planned.memory, large_values)}
    submission = jobs.Submission(
        account.owner, new, large_values, planned.core_seconds, account.settings.max_queued_jobs
    )

    def queue() -> str:
        with transaction as connection:
            idempotency.remember(connection, keyed, job_id)
            jobs.add(connection, submission)
        log.info("job accepted", job_id=job_id, owner=account.owner)
        return job_id

    return Write(queue)


def _prepare_job(account: Account, spec: JobSpec, keyed: KeyedRequest | None) -> Write[str]:
    stored = stored_table(account, spec.dataset_id)
    if spec.target is not None:  # a slip in it need not wait for the cells
        stored.without_rows.position(spec.target, "target")
    planned = _plan(account, spec, spec.dataset_id, load_table(account, stored))
    return _queueing(account, planned, keyed, account.database.transaction())


def _prepare_dataset_and_job(account: Account, upload: Upload, keyed: KeyedRequest | None) -> Write[str]:
    options = JobOptions.parse_json(upload.fields.get("spec") or "{}", "spec")
    reading = read_upload(upload, account.settings, default_target=options.target)
    dataset_id = new_id("ds")
    planned = _plan(account, options, dataset_id, reading.table)
    return _queueing(account, planned, keyed, storing_dataset(account, dataset_id, upload.name, reading))


def submit_job(account: Account, body: Body, key: str | None) -> Write[str]:
    return create_once(Operation.CREATE_JOB, _prepare_job, account, body.parse_json(JobSpec), key)


def submit_dataset_and_job(account: Account, body: Body, key: str | None) -> Write[str]:
    """The write stores both or neither, and gives the job's id."""
    with open_upload(body) as upload:
        return create_once(Operation.CREATE_DATASET_AND_JOB, _prepare_dataset_and_job, account, upload, key)
