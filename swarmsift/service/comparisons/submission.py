"""Fans a comparison out to ordinary jobs."""

from collections.abc import Iterator

from swarmsift.errors import InvalidInput, quoted
from swarmsift.selection.comparisons.entrants import fair_specs
from swarmsift.selection.spec import draw_seed
from swarmsift.service.bodies import Body
from swarmsift.service.datasets.lookup import dataset_name, load_table, stored_table
from swarmsift.service.helpers.tasks import Account, Write
from swarmsift.service.idempotency import Operation, create_once
from swarmsift.service.jobs.callbacks import check_callback_url
from swarmsift.service.jobs.planning import PlannedJob, plan_job
from swarmsift.service.jobs.submission import load_test_table
from swarmsift.store import comparisons, idempotency, jobs
from swarmsift.store.database import new_id
from swarmsift.store.idempotency import KeyedRequest
from swarmsift.store.specs import LargeValues

from .schemas import ComparisonRequest, Description

_VALID_SEEDS = 2**53  # a seed plus a run's number wraps round at the spec's limit
_SHORTEST_JOB_S = 0.1  # claiming and saving a job takes time that the forecast leaves out


def _first_run(account: Account, request: ComparisonRequest, dataset_names: dict[str, str]) -> Iterator[PlannedJob]:
    """One job for each table, then each optimizer. Later runs differ from these only in their seed."""
    specs = fair_specs(request.spec, request.specs_by_label)
    test_table = load_test_table(account, request.spec)
    for dataset_id in request.dataset_ids:
        table = load_table(account, stored_table(account, dataset_id))
        for label, spec in specs.items():
            options = request.spec.model_copy(update=dict(spec))
            try:
                yield plan_job(options, dataset_id, table, test_table)
            except InvalidInput as error:
                detail = f"{quoted(label)} on {quoted(dataset_names[dataset_id])}: {error.detail}"
                raise InvalidInput(error.code, detail) from None


def _submission(account: Account, request: ComparisonRequest, dataset_names: dict[str, str]) -> jobs.Submission:
    large_values = LargeValues()
    first_run = []
    core_seconds = 0.0
    for planned in _first_run(account, request, dataset_names):
        first_run.append(jobs.NewJob.of(planned.spec, planned.memory, large_values))
        core_seconds += request.runs * max(planned.core_seconds, _SHORTEST_JOB_S)
    seeds = [(request.spec.seed + run) % _VALID_SEEDS for run in range(request.runs)]
    new = {new_id("job"): job.with_seed(seed) for seed in seeds for job in first_run}
    return jobs.Submission(account.owner, new, large_values, core_seconds, account.settings.max_queued_jobs)


def _prepare(account: Account, request: ComparisonRequest, keyed: KeyedRequest | None) -> Write[str]:
    check_callback_url(request.spec.callback_url, account.settings)
    if request.spec.seed is None:
        request.spec.seed = draw_seed()
    dataset_names = {dataset_id: dataset_name(account, dataset_id) for dataset_id in request.dataset_ids}
    submission = _submission(account, request, dataset_names)
    comparison_id = new_id("cmp")
    description = Description(**dict(request), dataset_names=dataset_names, job_ids=list(submission.jobs))
    description_json = description.model_dump_json()

    def queue() -> str:
        with account.database.transaction() as connection:
            idempotency.remember(connection, keyed, comparison_id)
            comparisons.add(connection, submission, comparison_id=comparison_id, description=description_json)
        return comparison_id

    return Write(queue)


def submit_comparison(account: Account, body: Body, key: str | None) -> Write[str]:
    return create_once(Operation.CREATE_COMPARISON, _prepare, account, body.parse_json(ComparisonRequest), key)
