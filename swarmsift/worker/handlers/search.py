"""Runs a job's feature search."""

from functools import partial

from swarmsift.errors import SwarmsiftError
from swarmsift.selection.delivery import training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.store import datasets, results, tables
from swarmsift.store.database import Database
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.leases import SaveOutput
from swarmsift.tables.table import Table
from swarmsift.worker.attempt import Attempt


def _load(database: Database, dataset_id: str) -> Table:
    table = tables.load(database, dataset_id)
    table.warnings = datasets.warnings(database, dataset_id)
    return table


def run_search(attempt: Attempt) -> SaveOutput:
    spec = JobSpec.model_validate_json(attempt.lease.spec)
    load_table = partial(attempt.retry_during_outage, _load, attempt.database)
    try:
        table = load_table(spec.dataset_id)
        test_table = load_table(spec.test_dataset_id) if spec.test_dataset_id else None
        plan = make_plan(table, spec, test_table)
        result, predictions = run_plan(plan, attempt.control)
        return partial(
            results.add,
            job_id=attempt.lease.job_id,
            result_json=result.model_dump_json(),
            training=training_table(plan, result),
            predictions=predictions,
        )
    except MemoryError:
        detail = "The worker ran out of memory. Lower max_search_rows or prefilter."
        raise SwarmsiftError("out_of_memory", detail) from None
