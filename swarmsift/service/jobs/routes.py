"""/v1/select and /v1/jobs"""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, format_sse_event

from swarmsift.selection.result import Result
from swarmsift.service.context import After, Caller, Calling, DatasetFilter, IdempotencyKey, Limit, Wait
from swarmsift.service.errors import documented
from swarmsift.service.jobs import submission as submissions
from swarmsift.service.uploads import Uploading, upload_schema
from swarmsift.service.views import Job, Page, job_json, json_response, page_response, spliced
from swarmsift.store import jobs, schema
from swarmsift.store.database import OUTAGES, page
from swarmsift.store.errors import Conflict, NotFound
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.schema import Status

router = APIRouter(prefix="/v1", tags=["jobs"])
_CREATES: dict[str, Any] = {
    "status_code": 202,
    "response_model": Job,
    "responses": {200: {"model": Job, "description": "Final within `wait`"}, **documented(429)},
}
_SPEC_FIELD = {
    "type": "string",
    "description": "A job's spec as JSON text, without `dataset_id`.",
    "examples": ['{"max_features": 10, "seed": 7}'],
}


async def waited_job(caller: Caller, job_id: str, wait: float) -> sa.Row:
    def read() -> Any:  # on the loop's own threads, which uploads do not occupy
        return asyncio.to_thread(jobs.get, caller.database, owner=caller.owner, job_id=job_id)

    row = await read()
    if wait and not Status(row.status).is_final:
        await caller.service.watcher.until_final(job_id, wait)
        row = await read()
    return row


async def _created(caller: Caller, job_id: str, wait: float) -> Response:
    row = await waited_job(caller, job_id, wait)
    return json_response(
        job_json(row),
        200 if wait and Status(row.status).is_final else 202,
        {"Location": f"/v1/jobs/{job_id}"},
    )


def succeeded(row: sa.Row) -> sa.Row:
    if row.status == Status.SUCCEEDED:
        return row
    why = json.loads(row.error)["detail"] if row.error else "Its progress holds the best subset so far."
    raise Conflict(f"job_{row.status}", f"The job has no result: its status is {row.status}. {why}")


@router.post("/select", **_CREATES, openapi_extra=upload_schema(spec=_SPEC_FIELD))
async def select_features(
    caller: Calling, upload: Uploading, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Upload a table and start a job on it, in one call."""
    return await _created(
        caller,
        await run_in_threadpool(submissions.once, caller, idempotency_key, submissions.create_dataset_and_job, upload),
        wait,
    )


@router.post("/jobs", **_CREATES)
async def create_job(
    caller: Calling, spec: JobSpec, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Start a job on a stored dataset."""
    return await _created(
        caller, await run_in_threadpool(submissions.once, caller, idempotency_key, submissions.create_job, spec), wait
    )


@router.get("/jobs", response_model=Page[Job])
def list_jobs(
    caller: Calling,
    status: Status | None = None,
    dataset_id: DatasetFilter = None,
    limit: Limit = 50,
    after: After = None,
) -> Response:
    filters = [
        schema.jobs.c[name] == value for name, value in (("status", status), ("dataset_id", dataset_id)) if value
    ]
    rows, cursor = page(caller.database, schema.jobs, caller.owner, limit, after, *filters)
    return page_response(map(job_json, rows), cursor)


@router.get("/jobs/{job_id}", response_model=Job)
async def get_job(caller: Calling, job_id: str, wait: Wait = 0) -> Response:
    return json_response(job_json(await waited_job(caller, job_id, wait)))


@router.delete("/jobs/{job_id}", status_code=204, responses=documented(409))
def delete_job(caller: Calling, job_id: str) -> None:
    """Stop the job if it is running, and remove it with its result and model."""
    jobs.delete(caller.database, owner=caller.owner, job_id=job_id)
    caller.service.models.forget(job_id)


@router.post("/jobs/{job_id}/cancel", response_model=Job)
def cancel_job(caller: Calling, job_id: str) -> Response:
    """The job keeps its best subset so far. One that is already final stays as it is."""
    return json_response(job_json(jobs.cancel(caller.database, owner=caller.owner, job_id=job_id)))


@router.get(
    "/jobs/{job_id}/result",
    response_model=Result,
    responses={202: {"model": Job, "description": "Not ready yet"}, **documented(409)},
)
async def get_result(caller: Calling, job_id: str, wait: Wait = 0) -> Response:
    row = await waited_job(caller, job_id, wait)
    if not Status(row.status).is_final:
        return json_response(job_json(row), 202, {"Retry-After": "1"})
    return json_response(succeeded(row).result)


async def _events(caller: Caller, row: sa.Row) -> AsyncIterator[bytes]:
    watcher, sent = caller.service.watcher, None
    state = None if Status(row.status).is_final else (row.status, row.progress)
    while state:
        if state == sent:
            yield format_sse_event(comment="waiting")
        else:
            yield format_sse_event(
                event="progress", data_str=spliced({"id": row.id, "status": state[0]}, progress=state[1])
            )
        sent, state = state, await watcher.next_state(row.id, state, 15)
    with contextlib.suppress(NotFound, *OUTAGES):
        if Status((row := await waited_job(caller, row.id, 0)).status).is_final:
            yield format_sse_event(event=row.status, data_str=job_json(row))


@router.get("/jobs/{job_id}/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
async def follow_job(caller: Calling, job_id: str) -> Response:
    """`progress` events, then one that is named after the final status and holds the whole job.

    A stream that ends without it was cut off: connect again.
    """
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return EventSourceResponse(_events(caller, await waited_job(caller, job_id, 0)), headers=headers)
