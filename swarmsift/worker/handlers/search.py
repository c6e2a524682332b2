"""Runs a job's feature search, and fits the model that users get."""

from functools import partial

from swarmsift.errors import SwarmsiftError
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.store import datasets, jobs, results, specs, tables
from swarmsift.store.database import Database
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.leases import Lease, SaveOutput
from swarmsift.tables.table import Table
from swarmsift.worker.attempt import Attempt


def _load(database: Database, dataset_id: str) -> Table:
    table = tables.stored(database, dataset_id).load()
    table.warnings = datasets.warnings(database, dataset_id)
    return table


def _spec(database: Database, lease: Lease) -> JobSpec:
    job = jobs.get(database, owner=lease.owner, job_id=lease.job_id)
    return JobSpec.model_validate_json(specs.whole(database, job))


def run_search(attempt: Attempt) -> SaveOutput:
    spec = attempt.retry_during_outage(_spec, attempt.database, attempt.lease)
    load_table = partial(attempt.retry_during_outage, _load, attempt.database)
    try:
        table = load_table(spec.dataset_id)
        test_table = load_table(spec.test_dataset_id) if spec.test_dataset_id else None
        plan = make_plan(table, spec, test_table)
        result, predictions = run_plan(plan, attempt.control)
        training = training_table(plan, result)
        model = DeliveredModel.fit(training, result, plan.balanced, attempt.control)
        return partial(
            results.add,
            job_id=attempt.lease.job_id,
            result_json=result.model_dump_json(),
            training=training,
            model=model.to_bytes(),
            predictions=predictions,
        )
    except MemoryError:
        detail = "The worker ran out of memory. Lower max_search_rows or prefilter."
        raise SwarmsiftError("out_of_memory", detail) from None
