"""/v1/select and /v1/jobs"""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse

from swarmsift.selection.result import Result
from swarmsift.service.context import Caller, CurrentCaller
from swarmsift.service.errors import documented_errors
from swarmsift.service.idempotency import Operation, create_once
from swarmsift.service.parameters import After, DatasetFilter, IdempotencyKey, Limit, Wait
from swarmsift.service.responses import Page, documented_content, json_response, page_response
from swarmsift.service.uploads import ReceivedUpload, upload_schema
from swarmsift.service.waiting import created_response, documented_creation, is_final
from swarmsift.store import jobs
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.schema import Status

from .events import job_events
from .lookup import read_job, require_success
from .schemas import Job, job_json, job_path, result_json
from .submission import submit_dataset_and_job, submit_job

router = APIRouter(prefix="/v1", tags=["jobs"])
_SPEC_FIELD = {
    "type": "string",
    "description": "A job's spec as JSON text, without `dataset_id`.",
    "examples": ['{"max_features": 10, "seed": 7}'],
}


async def _created(caller: Caller, job_id: str, wait: float) -> Response:
    job = await read_job(caller, job_id, wait)
    return created_response(job, job_json(job), wait=wait, location=job_path(job_id))


@router.post("/select", **documented_creation(Job), openapi_extra=upload_schema(spec=_SPEC_FIELD))
async def select_features(
    caller: CurrentCaller, upload: ReceivedUpload, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Upload a table and start a job on it, in one call."""
    job_id = await run_in_threadpool(
        create_once, Operation.CREATE_DATASET_AND_JOB, submit_dataset_and_job, caller, upload, idempotency_key
    )
    return await _created(caller, job_id, wait)


@router.post("/jobs", **documented_creation(Job))
async def create_job(
    caller: CurrentCaller, spec: JobSpec, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Start a job on a stored dataset."""
    job_id = await run_in_threadpool(create_once, Operation.CREATE_JOB, submit_job, caller, spec, idempotency_key)
    return await _created(caller, job_id, wait)


@router.get("/jobs", response_model=Page[Job])
def list_jobs(
    caller: CurrentCaller,
    status: Status | None = None,
    dataset_id: DatasetFilter = None,
    limit: Limit = 50,
    after: After = None,
) -> Response:
    page = jobs.page(
        caller.database, owner=caller.owner, limit=limit, after=after, status=status, dataset_id=dataset_id
    )
    return page_response(map(job_json, page.rows), page.next_cursor)


@router.get("/jobs/{job_id}", response_model=Job)
async def get_job(caller: CurrentCaller, job_id: str, wait: Wait = 0) -> Response:
    job = await read_job(caller, job_id, wait)
    return json_response(job_json(job))


@router.delete("/jobs/{job_id}", status_code=204, responses=documented_errors(409))
def delete_job(caller: CurrentCaller, job_id: str) -> None:
    """Stop the job if it is running, and remove it with its result and model."""
    jobs.delete(caller.database, owner=caller.owner, job_id=job_id)
    caller.service.models.forget(job_id)


@router.post("/jobs/{job_id}/cancel", response_model=Job)
def cancel_job(caller: CurrentCaller, job_id: str) -> Response:
    """The job keeps its best subset so far. One that is already final stays as it is."""
    job = jobs.cancel(caller.database, owner=caller.owner, job_id=job_id)
    return json_response(job_json(job))


@router.get(
    "/jobs/{job_id}/result",
    response_model=Result,
    responses={202: {"model": Job, "description": "Not ready yet"}, **documented_errors(409)},
)
async def get_result(caller: CurrentCaller, job_id: str, wait: Wait = 0) -> Response:
    job = await read_job(caller, job_id, wait)
    if not is_final(job):
        return json_response(job_json(job), 202, {"Retry-After": "1"})
    require_success(job)
    return json_response(result_json(job))


@router.get("/jobs/{job_id}/events", response_class=Response, responses=documented_content("text/event-stream"))
async def follow_job(caller: CurrentCaller, job_id: str) -> Response:
    """`progress` events, then one that is named after the final status and holds the whole job.

    A stream that ends without it was cut off: connect again.
    """
    job = await read_job(caller, job_id)
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return EventSourceResponse(job_events(caller, job), headers=headers)
