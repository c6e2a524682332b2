"""The caller's stored datasets, for the jobs and comparisons that use them."""

import json

from swarmsift.service.context import Caller
from swarmsift.store import datasets
from swarmsift.tables.table import Table


def load_table(caller: Caller, dataset_id: str) -> Table:
    return datasets.load(caller.database, owner=caller.owner, dataset_id=dataset_id)


def dataset_json(caller: Caller, dataset_id: str) -> str:
    """The `Dataset`, as it was described when it was stored."""
    return datasets.get(caller.database, owner=caller.owner, dataset_id=dataset_id).description


def dataset_name(caller: Caller, dataset_id: str) -> str:
    return json.loads(dataset_json(caller, dataset_id))["name"]
