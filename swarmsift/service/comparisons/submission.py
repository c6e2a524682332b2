"""Fans a comparison out to ordinary jobs."""

import secrets

from swarmsift.errors import InvalidInput, quoted
from swarmsift.selection.comparisons.entrants import fair_specs
from swarmsift.service.context import Caller
from swarmsift.service.datasets.lookup import dataset_name, load_table
from swarmsift.service.jobs.callbacks import check_callback_url
from swarmsift.service.jobs.planning import PlannedJob, plan_job
from swarmsift.service.jobs.submission import load_test_table, new_submission
from swarmsift.store import comparisons, idempotency
from swarmsift.store.database import new_id
from swarmsift.store.idempotency import KeyedRequest

from .schemas import ComparisonRequest, Description

_DRAWN_SEEDS = 2**31
_VALID_SEEDS = 2**53  # a seed plus a run's number wraps round at the spec's limit
_SHORTEST_JOB_S = 0.1  # claiming and saving a job takes time that the forecast leaves out


def _plan_first_run(caller: Caller, request: ComparisonRequest, dataset_names: dict[str, str]) -> list[PlannedJob]:
    """One job for each table, then each optimizer. Later runs differ from these only in their seed."""
    specs = fair_specs(request.spec, request.specs_by_label)
    test_table = load_test_table(caller, request.spec)
    planned = []
    for dataset_id in request.dataset_ids:
        table = load_table(caller, dataset_id)
        for label, spec in specs.items():
            options = request.spec.model_copy(update=dict(spec))
            try:
                planned.append(plan_job(options, dataset_id, table, test_table))
            except InvalidInput as error:
                detail = f"{quoted(label)} on {quoted(dataset_names[dataset_id])}: {error.detail}"
                raise InvalidInput(error.code, detail) from None
    return planned


def submit_comparison(caller: Caller, request: ComparisonRequest, keyed: KeyedRequest | None) -> str:
    check_callback_url(request.spec.callback_url, caller.service.settings)
    if request.spec.seed is None:
        request.spec.seed = secrets.randbelow(_DRAWN_SEEDS)
    dataset_names = {dataset_id: dataset_name(caller, dataset_id) for dataset_id in request.dataset_ids}
    first_run = _plan_first_run(caller, request, dataset_names)

    specs = {}
    for run in range(request.runs):
        seed = (request.spec.seed + run) % _VALID_SEEDS
        for job in first_run:
            specs[new_id("job")] = job.spec.model_copy(update={"seed": seed})
    core_seconds = request.runs * sum(max(job.core_seconds, _SHORTEST_JOB_S) for job in first_run)
    submission = new_submission(caller, specs, core_seconds)

    comparison_id = new_id("cmp")
    description = Description(**dict(request), dataset_names=dataset_names, job_ids=list(specs))
    with caller.database.transaction() as connection:
        idempotency.remember(connection, keyed, comparison_id)
        comparisons.add(connection, submission, comparison_id=comparison_id, description=description.model_dump_json())
    caller.service.wake_workers(len(specs))
    return comparison_id
