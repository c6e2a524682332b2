"""Checks a requested job against its table, before it is queued."""

from typing import NamedTuple

from swarmsift.store.job_spec import JobOptions, JobSpec
from swarmsift.tables.table import Table


class PlannedJob(NamedTuple):
    spec: JobSpec  # with every default filled in
    core_seconds: float  # a rough forecast
    memory: int  # another


def plan_job(options: JobOptions, dataset_id: str, table: Table, test_table: Table | None) -> PlannedJob:
    """Raises InvalidInput if the job could not run."""
    # Imported late: only a helper process needs the kernels.
    from swarmsift.selection.forecast import core_seconds, memory_bytes
    from swarmsift.selection.plan import make_plan

    plan = make_plan(table, options, test_table)
    spec = JobSpec.model_validate(dict(options) | vars(plan.spec) | {"dataset_id": dataset_id})
    return PlannedJob(spec, core_seconds(plan), memory_bytes(plan))
