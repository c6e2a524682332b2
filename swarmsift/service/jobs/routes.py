"""/v1/select and /v1/jobs"""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.sse import EventSourceResponse

from swarmsift.selection.result import Result
from swarmsift.service.bodies import ReceivedBody, json_body_schema
from swarmsift.service.context import Caller, CurrentCaller
from swarmsift.service.errors import documented_errors
from swarmsift.service.parameters import After, DatasetFilter, IdempotencyKey, Limit, Wait
from swarmsift.service.responses import Page, documented_content, json_response, page_response
from swarmsift.service.uploads import upload_schema
from swarmsift.service.waiting import created_response, documented_creation, is_final
from swarmsift.store import jobs, results
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.queries import Paging
from swarmsift.store.schema import Status

from .events import job_events
from .lookup import read_job, require_success, shown
from .schemas import Job, job_json, job_path
from .submission import submit_dataset_and_job, submit_job

router = APIRouter(prefix="/v1", tags=["jobs"])
_SPEC_FIELD = {
    "type": "string",
    "description": "A job's spec as JSON text, without `dataset_id`.",
    "examples": ['{"max_features": 10, "seed": 7}'],
}


async def _created(caller: Caller, job_id: str, wait: float) -> Response:
    caller.service.wake_workers()
    job = await read_job(caller, job_id, wait)
    return created_response(job, await shown(caller, job), wait=wait, location=job_path(job_id))


@router.post("/select", **documented_creation(Job), openapi_extra=upload_schema(spec=_SPEC_FIELD))
async def select_features(
    caller: CurrentCaller, body: ReceivedBody, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Upload a table and start a job on it, in one call."""
    job_id = await caller.in_helper(submit_dataset_and_job, body, idempotency_key, expected_bytes=body.expected_bytes)
    return await _created(caller, job_id, wait)


@router.post("/jobs", **documented_creation(Job), openapi_extra=json_body_schema(JobSpec))
async def create_job(
    caller: CurrentCaller, body: ReceivedBody, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Start a job on a stored dataset."""
    job_id = await caller.in_helper(submit_job, body, idempotency_key)
    return await _created(caller, job_id, wait)


@router.get("/jobs", response_model=Page[Job])
def list_jobs(
    caller: CurrentCaller,
    status: Status | None = None,
    dataset_id: DatasetFilter = None,
    in_comparison: Annotated[bool | None, Query(description="Only the jobs of comparisons, or only others.")] = None,
    limit: Limit = 50,
    after: After = None,
) -> Response:
    paging = Paging(caller.owner, limit, after)
    as_json = partial(job_json, caller.database)
    page = jobs.page(
        caller.database, paging, as_json, status=status, dataset_id=dataset_id, in_comparison=in_comparison
    )
    return page_response(*page)


@router.get("/jobs/{job_id}", response_model=Job)
async def get_job(caller: CurrentCaller, job_id: str, wait: Wait = 0) -> Response:
    job = await read_job(caller, job_id, wait)
    return json_response(await shown(caller, job))


@router.delete("/jobs/{job_id}", status_code=204, responses=documented_errors(409))
def delete_job(caller: CurrentCaller, job_id: str) -> None:
    """Stop the job if it is running, and remove it with its result and model."""
    jobs.delete(caller.database, owner=caller.owner, job_id=job_id)


@router.post("/jobs/{job_id}/cancel", response_model=Job)
def cancel_job(caller: CurrentCaller, job_id: str) -> Response:
    """The job keeps its best subset so far. One that is already final stays as it is."""
    job = jobs.cancel(caller.database, owner=caller.owner, job_id=job_id)
    return json_response(job_json(caller.database, job))


@router.get(
    "/jobs/{job_id}/result",
    response_model=Result,
    responses={202: {"model": Job, "description": "Not ready yet"}, **documented_errors(409)},
)
async def get_result(caller: CurrentCaller, job_id: str, wait: Wait = 0) -> Response:
    job = await read_job(caller, job_id, wait)
    if not is_final(job):
        return json_response(await shown(caller, job), 202, {"Retry-After": "1"})
    require_success(job)
    return json_response(await asyncio.to_thread(results.as_json, job))


@router.get("/jobs/{job_id}/events", response_class=Response, responses=documented_content("text/event-stream"))
async def follow_job(caller: CurrentCaller, job_id: str) -> Response:
    """`progress` events, then one that is named after the final status and holds the whole job.

    A stream that ends without it was cut off: connect again.
    """
    job = await read_job(caller, job_id)
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return EventSourceResponse(job_events(caller, job), headers=headers)
