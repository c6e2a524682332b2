"""An owner's stored datasets, for the jobs and comparisons that use them."""

import orjson

from swarmsift.service.helpers.tasks import Account
from swarmsift.store import datasets
from swarmsift.store.table_format import StoredTable
from swarmsift.tables.table import Table

_WORKING_COPIES = 2  # of a table, while a job is planned on it


def stored_table(account: Account, dataset_id: str) -> StoredTable:
    return datasets.stored_table(account.database, owner=account.owner, dataset_id=dataset_id)


def load_table(account: Account, stored: StoredTable) -> Table:
    account.require_memory(_WORKING_COPIES * stored.n_bytes())
    return stored.load()


def dataset_json(account: Account, dataset_id: str) -> str:
    """The `Dataset`, as it was described when it was stored."""
    return datasets.get(account.database, owner=account.owner, dataset_id=dataset_id).description


def dataset_name(account: Account, dataset_id: str) -> str:
    return orjson.loads(dataset_json(account, dataset_id))["name"]
