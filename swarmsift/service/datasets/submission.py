"""Turns an upload into a stored dataset."""

from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection

from swarmsift.errors import InvalidInput
from swarmsift.service.bodies import Body
from swarmsift.service.helpers.tasks import Account, Write
from swarmsift.service.idempotency import Operation, create_once
from swarmsift.service.uploads import Upload, open_upload
from swarmsift.settings import Limits
from swarmsift.store import datasets, idempotency
from swarmsift.store.database import new_id
from swarmsift.store.idempotency import KeyedRequest
from swarmsift.tables.labels import class_labels, target_fault
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Regression, usual_task

from .schemas import Dataset

if TYPE_CHECKING:
    from swarmsift.tables.readers.reader import Reading

_LONGEST_NAME = 255  # as file systems allow


def read_upload(upload: Upload, limits: Limits, default_target: str | None = None) -> "Reading":
    from swarmsift.tables.readers.reader import read_table  # the API starts without pandas

    options = upload.options()
    if options.target is None and options.target_index is None:
        options.target = default_target
    labels = (upload.labels.file, upload.labels.filename or "labels") if upload.labels else None
    return read_table(upload.file, upload.name, options, limits, labels)


def _class_counts(table: Table) -> dict[str, int]:
    """The rows of each class. Empty if there is no target, or it does not hold classes."""
    if table.target is None or usual_task(table, table.target) == Regression.name:
        return {}
    fault = target_fault(table, table.target)
    if fault and fault.code != "single_class":
        return {}
    labels, names = class_labels(table, table.target)
    return dict(zip(names, np.bincount(labels[labels >= 0]).tolist()))


def storing_dataset(
    account: Account, dataset_id: str, name: str, reading: "Reading"
) -> AbstractContextManager[Connection]:
    """The transaction that stores the dataset, for the caller to add to."""
    table = reading.table
    description = Dataset(
        id=dataset_id,
        name=name[:_LONGEST_NAME],
        format=reading.format,
        read_as=reading.read_as,
        n_rows=table.n_rows,
        target=table.target,
        classes=_class_counts(table),
        columns=table.columns,
        warnings=reading.warnings,
        created_at=datetime.now(UTC),
    )
    return datasets.storing(
        account.database,
        owner=account.owner,
        dataset_id=dataset_id,
        table=table,
        description=description.model_dump_json(),
    )


def _prepare(account: Account, upload: Upload, keyed: KeyedRequest | None) -> Write[str]:
    if upload.fields.get("spec"):
        raise InvalidInput("invalid_field", "spec: this route only stores the file. Send both to /v1/select.")
    dataset_id = new_id("ds")
    transaction = storing_dataset(account, dataset_id, upload.name, read_upload(upload, account.settings))

    def store() -> str:
        with transaction as connection:
            idempotency.remember(connection, keyed, dataset_id)
        return dataset_id

    return Write(store)


def submit_dataset(account: Account, body: Body, key: str | None) -> Write[str]:
    with open_upload(body) as upload:
        return create_once(Operation.CREATE_DATASET, _prepare, account, upload, key)
