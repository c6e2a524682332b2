"""Creates datasets and jobs. Whatever can be refused is refused before anything is stored."""

import hashlib
import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel
from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from swarmsift.errors import InvalidInput
from swarmsift.logs import log
from swarmsift.service.context import Caller
from swarmsift.service.uploads import Upload
from swarmsift.service.views import Dataset
from swarmsift.store import datasets, idempotency, jobs
from swarmsift.store.database import new_id
from swarmsift.store.idempotency import Request
from swarmsift.store.job_spec import JobOptions, JobSpec
from swarmsift.tables.labels import class_labels, target_fault
from swarmsift.tables.table import Table

from .callbacks import check_url

if TYPE_CHECKING:
    from swarmsift.tables.readers.reader import Reading


def _read(caller: Caller, upload: Upload, target: str | None = None) -> "Reading":
    from swarmsift.tables.readers.reader import read_table

    options = upload.options()
    if options.target is None and options.target_index is None:
        options.target = target
    labels = (upload.labels.file, upload.labels.filename or "labels") if upload.labels else None
    return read_table(upload.file, upload.name, options, caller.service.settings, labels)


def describe(dataset_id: str, name: str, reading: "Reading") -> Dataset:
    table, classes = reading.table, {}
    if table.target is not None and (not (fault := target_fault(table, table.target)) or fault.code == "single_class"):
        labels, names = class_labels(table, table.target)
        classes = dict(zip(names, np.bincount(labels[labels >= 0]).tolist()))
    return Dataset(
        id=dataset_id,
        name=name[:255],
        format=reading.format,
        read_as=reading.read_as,
        n_rows=table.n_rows,
        target=table.target,
        classes=classes,
        columns=table.columns,
        warnings=reading.warnings,
        created_at=datetime.now(UTC),
    )


def settled_spec(caller: Caller, options: JobOptions, dataset_id: str, table: Table) -> tuple[JobSpec, float]:
    """With every default filled in, and the core seconds that it is expected to take."""
    from swarmsift.selection.forecast import core_seconds
    from swarmsift.selection.plan import make_plan

    if options.callback_url:
        check_url(options.callback_url, caller.service.settings)
    test_id = options.validation.dataset_id if options.validation else None
    plan = make_plan(
        table,
        options,
        None if test_id is None else datasets.load(caller.database, owner=caller.owner, dataset_id=test_id),
    )
    return JobSpec.model_validate(dict(options) | vars(plan.spec) | {"dataset_id": dataset_id}), core_seconds(plan)


def submission(caller: Caller, specs: dict[str, JobSpec], core_seconds: float) -> jobs.Submission:
    return jobs.Submission(caller.owner, specs, core_seconds, caller.service.settings.max_queued_jobs)


def once(
    caller: Caller, key: str | None, create: Callable[[Caller, Any, Request | None], str], asked: Upload | BaseModel
) -> str:
    """Calls `create`, unless the same key has already made something of the same request. Returns the id."""
    if key is None:
        return create(caller, asked, None)
    content = (
        asked.digest() if isinstance(asked, Upload) else json.dumps(asked.model_dump(exclude_none=True), sort_keys=True)
    )
    request = Request(caller.owner, key, hashlib.sha256(f"{create.__name__} {content}".encode()).hexdigest())
    try:
        return idempotency.earlier(caller.database, request) or create(caller, asked, request)
    except IntegrityError:
        if winner := idempotency.earlier(caller.database, request):
            return winner
        raise


def _storing(caller: Caller, dataset_id: str, upload: Upload, reading: "Reading") -> AbstractContextManager[Connection]:
    description = describe(dataset_id, upload.name, reading).model_dump_json()
    return datasets.storing(
        caller.database, owner=caller.owner, dataset_id=dataset_id, table=reading.table, description=description
    )


def create_dataset(caller: Caller, upload: Upload, request: Request | None) -> str:
    if "spec" in upload.fields:
        raise InvalidInput("invalid_field", "spec: this route only stores the file. Send both to /v1/select.")
    reading, dataset_id = _read(caller, upload), new_id("ds")
    with _storing(caller, dataset_id, upload, reading) as connection:
        idempotency.remember(connection, request, dataset_id)
    return dataset_id


def _queue(
    caller: Caller,
    transaction: AbstractContextManager[Connection],
    spec: JobSpec,
    core_seconds: float,
    request: Request | None,
) -> str:
    job_id = new_id("job")
    with transaction as connection:
        idempotency.remember(connection, request, job_id)
        jobs.add(connection, submission(caller, {job_id: spec}, core_seconds))
    caller.service.wake_workers()
    log.info("job accepted", job_id=job_id, owner=caller.owner)
    return job_id


def create_job(caller: Caller, asked: JobSpec, request: Request | None) -> str:
    table = datasets.load(caller.database, owner=caller.owner, dataset_id=asked.dataset_id)
    return _queue(caller, caller.database.transaction(), *settled_spec(caller, asked, asked.dataset_id, table), request)


def create_dataset_and_job(caller: Caller, upload: Upload, request: Request | None) -> str:
    options = JobOptions.parse_json(upload.fields.get("spec") or "{}", "spec")
    reading, dataset_id = _read(caller, upload, options.target), new_id("ds")
    settled = settled_spec(caller, options, dataset_id, reading.table)
    return _queue(caller, _storing(caller, dataset_id, upload, reading), *settled, request)
