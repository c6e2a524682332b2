"""Creates datasets and jobs. Whatever can be refused is refused before anything is stored."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np

from ..optimizers.errors import InvalidInput
from ..optimizers.labels import class_labels, target_fault
from ..optimizers.table import Table
from ..store import datasets, jobs
from ..store.database import new_id
from ..store.job_spec import JobOptions, JobSpec
from .context import Caller
from .uploads import Upload
from .views import Dataset

if TYPE_CHECKING:
    from .reading.reader import Reading


def _read(caller: Caller, upload: Upload, target: str | None = None) -> "Reading":
    from .reading.reader import read_table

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


def settled_spec(caller: Caller, options: JobOptions, dataset_id: str, table: Table) -> JobSpec:
    from ..optimizers.plan import make_plan

    test_id = options.validation.dataset_id if options.validation else None
    test = None if test_id is None else datasets.load(caller.database, owner=caller.owner, dataset_id=test_id)
    return JobSpec.model_validate(
        dict(options) | vars(make_plan(table, options, test).spec) | {"dataset_id": dataset_id}
    )


def create_dataset(caller: Caller, upload: Upload) -> str:
    if "spec" in upload.fields:
        raise InvalidInput("invalid_field", "spec: this route only stores the file. Send both to /v1/select.")
    dataset_id, reading = new_id("ds"), _read(caller, upload)
    description = describe(dataset_id, upload.name, reading).model_dump_json()
    with datasets.storing(
        caller.database,
        owner=caller.owner,
        dataset_id=dataset_id,
        table=reading.table,
        description=description,
    ):
        return dataset_id


def create_job(caller: Caller, asked: JobSpec) -> str:
    table = datasets.load(caller.database, owner=caller.owner, dataset_id=asked.dataset_id)
    job_id, spec = new_id("job"), settled_spec(caller, asked, asked.dataset_id, table)
    with caller.database.transaction() as connection:
        jobs.add(connection, owner=caller.owner, specs={job_id: spec})
    caller.service.wake_workers()
    return job_id


def parse_options(text: str) -> JobOptions:
    try:
        return JobOptions.parse(json.loads(text or "{}"), ("spec",))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InvalidInput(
            "invalid_json", f'spec is not JSON: {error}. An example is {{"max_features": 10}}.'
        ) from None


def create_dataset_and_job(caller: Caller, upload: Upload) -> str:
    options = parse_options(upload.fields.get("spec", ""))
    dataset_id, job_id, reading = new_id("ds"), new_id("job"), _read(caller, upload, options.target)
    spec = settled_spec(caller, options, dataset_id, reading.table)
    description = describe(dataset_id, upload.name, reading).model_dump_json()
    with datasets.storing(
        caller.database,
        owner=caller.owner,
        dataset_id=dataset_id,
        table=reading.table,
        description=description,
    ) as connection:
        jobs.add(connection, owner=caller.owner, specs={job_id: spec})
    caller.service.wake_workers()
    return job_id
