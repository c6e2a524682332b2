"""/v1/comparisons"""

import asyncio
from functools import partial

import sqlalchemy as sa
from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from swarmsift.service.bodies import ReceivedBody, json_body_schema
from swarmsift.service.context import Caller, CurrentCaller
from swarmsift.service.errors import documented_errors
from swarmsift.service.parameters import After, DatasetFilter, IdempotencyKey, Limit, Wait
from swarmsift.service.reporting import ReportReader
from swarmsift.service.responses import Page, documented_content, json_response, page_response
from swarmsift.service.waiting import created_response, documented_creation, is_final, read_after_wait
from swarmsift.store import comparisons
from swarmsift.store.errors import Conflict
from swarmsift.store.queries import Paging
from swarmsift.store.schema import Status

from . import views
from .schemas import Comparison, ComparisonRequest, comparison_path
from .submission import submit_comparison
from .summary import SummaryPart, summarise_if_missing

router = APIRouter(prefix="/v1/comparisons", tags=["comparisons"])
_MOST_CHARACTERS_IN_THE_API = 500_000  # a few milliseconds of parsing, so that a status read need not wait for a helper
_SLOTS_WOKEN = 64


async def _read(caller: Caller, comparison_id: str, wait: float = 0) -> sa.Row:
    """With its summary if it is final. The first reader has that worked out and saved."""
    read = partial(views.stored, caller.account, comparison_id)
    comparison = await read_after_wait(caller, read, wait)
    if is_final(comparison) and comparison.summary is None:
        async with caller.service.lock_of(comparison_id):
            await caller.in_helper(summarise_if_missing, comparison_id)
        comparison = await asyncio.to_thread(read)
    return comparison


async def _read_final(caller: Caller, comparison_id: str) -> sa.Row:
    comparison = await _read(caller, comparison_id)
    if not is_final(comparison):
        raise Conflict("comparison_unfinished", "The comparison is not done. Read it with ?wait=600 first.")
    return comparison


async def _shown(caller: Caller, comparison: sa.Row) -> bytes:
    if len(comparison.description) + len(comparison.summary or "") > _MOST_CHARACTERS_IN_THE_API:
        return await caller.in_helper(views.as_json, comparison)
    return await asyncio.to_thread(views.as_json, caller.account, comparison)


@router.post("", **documented_creation(Comparison), openapi_extra=json_body_schema(ComparisonRequest))
async def create_comparison(
    caller: CurrentCaller, body: ReceivedBody, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Run several optimizers on the same tables and splits, with one classifier, fitness and budget."""
    comparison_id = await caller.in_helper(submit_comparison, body, idempotency_key)
    caller.service.wake_workers(_SLOTS_WOKEN)
    comparison = await _read(caller, comparison_id, wait)
    shown = await _shown(caller, comparison)
    return created_response(comparison, shown, wait=wait, location=comparison_path(comparison_id))


@router.get("", response_model=Page[Comparison])
async def list_comparisons(
    caller: CurrentCaller,
    status: Status | None = None,
    dataset_id: DatasetFilter = None,
    limit: Limit = 50,
    after: After = None,
) -> Response:
    return page_response(*await caller.in_helper(views.page, Paging(caller.owner, limit, after), status, dataset_id))


@router.get("/{comparison_id}", response_model=Comparison)
async def get_comparison(caller: CurrentCaller, comparison_id: str, wait: Wait = 0) -> Response:
    return json_response(await _shown(caller, await _read(caller, comparison_id, wait)))


@router.post("/{comparison_id}/cancel", response_model=Comparison)
async def cancel_comparison(caller: CurrentCaller, comparison_id: str) -> Response:
    """Cancel its unfinished jobs. The summary covers the runs that every optimizer finished."""
    await run_in_threadpool(comparisons.cancel, caller.database, owner=caller.owner, comparison_id=comparison_id)
    return json_response(await _shown(caller, await _read(caller, comparison_id)))


@router.delete("/{comparison_id}", status_code=204)
def delete_comparison(caller: CurrentCaller, comparison_id: str) -> None:
    """Remove it with all its jobs."""
    comparisons.delete(caller.database, owner=caller.owner, comparison_id=comparison_id)


@router.get(
    "/{comparison_id}/summary.csv",
    response_class=Response,
    responses=documented_content("text/csv") | documented_errors(409),
)
async def get_summary_csv(caller: CurrentCaller, comparison_id: str, part: SummaryPart = "results") -> Response:
    answer = await caller.in_helper(views.as_csv, await _read_final(caller, comparison_id), part)
    return answer.response()


@router.get(
    "/{comparison_id}/report",
    response_class=Response,
    responses=documented_content("text/html") | documented_errors(409),
)
async def get_comparison_report(caller: CurrentCaller, comparison_id: str, reader: ReportReader) -> Response:
    """One self-contained page. With `Accept: text/html` there is one in every status."""
    read = _read if reader.wants_a_page else _read_final
    report = await caller.in_helper(views.as_report, await read(caller, comparison_id), reader)
    return report.response()
