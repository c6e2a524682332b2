"""/v1/comparisons"""

from functools import partial

import sqlalchemy as sa
from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from swarmsift.service.context import Caller, CurrentCaller
from swarmsift.service.errors import documented_errors
from swarmsift.service.idempotency import Operation, create_once
from swarmsift.service.parameters import After, DatasetFilter, IdempotencyKey, Limit, Wait
from swarmsift.service.responses import (
    Page,
    attachment,
    documented_content,
    html_response,
    json_response,
    page_response,
)
from swarmsift.service.spreadsheets import CSV_MEDIA_TYPE
from swarmsift.service.waiting import created_response, documented_creation, is_final, read_after_wait
from swarmsift.store import comparisons
from swarmsift.store.database import Database
from swarmsift.store.errors import Conflict
from swarmsift.store.schema import Status

from .schemas import Comparison, ComparisonRequest, Description, comparison_json, comparison_path
from .submission import submit_comparison
from .summary import SummaryPart, summary_csv, summary_of

router = APIRouter(prefix="/v1/comparisons", tags=["comparisons"])


def _get(caller: Caller, comparison_id: str) -> sa.Row:
    return comparisons.get(caller.database, owner=caller.owner, comparison_id=comparison_id)


def _get_final(caller: Caller, comparison_id: str) -> sa.Row:
    comparison = _get(caller, comparison_id)
    if not is_final(comparison):
        raise Conflict("comparison_unfinished", "The comparison is not done. Read it with ?wait=600 first.")
    return comparison


def _whole_json(database: Database, comparison: sa.Row) -> bytes:
    """With the summary, once there can be one."""
    summary = summary_of(database, comparison) if is_final(comparison) else None
    return comparison_json(comparison, comparisons.count_jobs_by_status(database, comparison.id), summary)


async def _read(caller: Caller, comparison_id: str, wait: float) -> tuple[sa.Row, bytes]:
    comparison = await read_after_wait(caller, partial(_get, caller, comparison_id), wait)
    return comparison, await run_in_threadpool(_whole_json, caller.database, comparison)


@router.post("", **documented_creation(Comparison))
async def create_comparison(
    caller: CurrentCaller, request: ComparisonRequest, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Run several optimizers on the same tables and splits, with one classifier, fitness and budget."""
    comparison_id = await run_in_threadpool(
        create_once, Operation.CREATE_COMPARISON, submit_comparison, caller, request, idempotency_key
    )
    comparison, body = await _read(caller, comparison_id, wait)
    return created_response(comparison, body, wait=wait, location=comparison_path(comparison_id))


@router.get("", response_model=Page[Comparison])
def list_comparisons(
    caller: CurrentCaller,
    status: Status | None = None,
    dataset_id: DatasetFilter = None,
    limit: Limit = 50,
    after: After = None,
) -> Response:
    database = caller.database
    page = comparisons.page(
        database, owner=caller.owner, limit=limit, after=after, status=status, dataset_id=dataset_id
    )
    items = (comparison_json(row, comparisons.count_jobs_by_status(database, row.id)) for row in page.rows)
    return page_response(items, page.next_cursor)


@router.get("/{comparison_id}", response_model=Comparison)
async def get_comparison(caller: CurrentCaller, comparison_id: str, wait: Wait = 0) -> Response:
    _, body = await _read(caller, comparison_id, wait)
    return json_response(body)


@router.post("/{comparison_id}/cancel", response_model=Comparison)
def cancel_comparison(caller: CurrentCaller, comparison_id: str) -> Response:
    """Cancel its unfinished jobs. The summary covers the runs that every optimizer finished."""
    comparisons.cancel(caller.database, owner=caller.owner, comparison_id=comparison_id)
    return json_response(_whole_json(caller.database, _get(caller, comparison_id)))


@router.delete("/{comparison_id}", status_code=204)
def delete_comparison(caller: CurrentCaller, comparison_id: str) -> None:
    """Remove it with all its jobs."""
    comparisons.delete(caller.database, owner=caller.owner, comparison_id=comparison_id)


@router.get(
    "/{comparison_id}/summary.csv",
    response_class=Response,
    responses=documented_content("text/csv") | documented_errors(409),
)
def get_summary_csv(caller: CurrentCaller, comparison_id: str, part: SummaryPart = "results") -> Response:
    comparison = _get_final(caller, comparison_id)
    description = Description.model_validate_json(comparison.description)
    text = summary_csv(summary_of(caller.database, comparison), description.dataset_names, part)
    return Response(text, headers=attachment(f"{comparison_id}-{part}.csv"), media_type=CSV_MEDIA_TYPE)


@router.get(
    "/{comparison_id}/report",
    response_class=Response,
    responses=documented_content("text/html") | documented_errors(409),
)
def get_comparison_report(caller: CurrentCaller, comparison_id: str) -> Response:
    """One self-contained page."""
    from swarmsift.reports.pages import comparison_report  # the API starts without Matplotlib

    comparison = _get_final(caller, comparison_id)
    description = Description.model_validate_json(comparison.description)
    request = description.model_dump(exclude_none=True, include=set(ComparisonRequest.model_fields))
    summary = summary_of(caller.database, comparison)
    return html_response(comparison_report(summary, description.dataset_names, request))
