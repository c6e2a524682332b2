"""/v1/comparisons"""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from swarmsift.selection.comparisons.summary import Pair, Summary
from swarmsift.service import spreadsheets
from swarmsift.service.comparisons import submission as comparing
from swarmsift.service.comparisons.submission import Comparison, ComparisonRequest, Described
from swarmsift.service.context import After, Caller, Calling, DatasetFilter, IdempotencyKey, Limit, Wait
from swarmsift.service.errors import documented
from swarmsift.service.jobs.submission import once
from swarmsift.service.views import HTML_PAGE, Page, json_response, page_of_html, page_response
from swarmsift.store import comparisons, schema
from swarmsift.store.database import page
from swarmsift.store.errors import Conflict
from swarmsift.store.schema import Status

router = APIRouter(prefix="/v1/comparisons", tags=["comparisons"])


def _read(caller: Caller, comparison_id: str) -> tuple[str, Status]:
    return comparing.comparison_json(
        caller.database, comparisons.get(caller.database, owner=caller.owner, comparison_id=comparison_id)
    )


async def _waited(caller: Caller, comparison_id: str, wait: float) -> tuple[str, Status]:
    text, status = await asyncio.to_thread(_read, caller, comparison_id)
    if not wait or status.is_final:
        return text, status
    await caller.service.watcher.until_final(comparison_id, wait)
    return await run_in_threadpool(_read, caller, comparison_id)


def _summed_up(caller: Caller, comparison_id: str) -> tuple[Described, Summary]:
    row = comparisons.get(caller.database, owner=caller.owner, comparison_id=comparison_id)
    if not comparisons.standing(caller.database, comparison_id).status.is_final:
        raise Conflict("comparison_unfinished", "The comparison is not done. Read it with ?wait=600 first.")
    return Described.model_validate_json(row.description), Summary.model_validate_json(
        comparing.summary_json(caller.database, row)
    )


@router.post(
    "",
    status_code=202,
    response_model=Comparison,
    responses={200: {"model": Comparison, "description": "Final within `wait`"}, **documented(429)},
)
async def create_comparison(
    caller: Calling, request: ComparisonRequest, wait: Wait = 0, idempotency_key: IdempotencyKey = None
) -> Response:
    """Run several optimizers on the same tables and splits, with one classifier, fitness and budget."""
    comparison_id = await run_in_threadpool(once, caller, idempotency_key, comparing.create_comparison, request)
    text, status = await _waited(caller, comparison_id, wait)
    return json_response(
        text, 200 if wait and status.is_final else 202, {"Location": f"/v1/comparisons/{comparison_id}"}
    )


@router.get("", response_model=Page[Comparison])
def list_comparisons(
    caller: Calling,
    status: Status | None = None,
    dataset_id: DatasetFilter = None,
    limit: Limit = 50,
    after: After = None,
) -> Response:
    filters = [status == comparisons.STATUS] * bool(status) + [comparisons.using(dataset_id or "")] * bool(dataset_id)
    rows, cursor = page(caller.database, schema.comparisons, caller.owner, limit, after, *filters)
    return page_response(
        (comparing.comparison_json(caller.database, row, with_summary=False)[0] for row in rows), cursor
    )


@router.get("/{comparison_id}", response_model=Comparison)
async def get_comparison(caller: Calling, comparison_id: str, wait: Wait = 0) -> Response:
    return json_response((await _waited(caller, comparison_id, wait))[0])


@router.post("/{comparison_id}/cancel", response_model=Comparison)
def cancel_comparison(caller: Calling, comparison_id: str) -> Response:
    """Cancel its unfinished jobs. The summary covers the runs that every optimizer finished."""
    comparisons.cancel(caller.database, owner=caller.owner, comparison_id=comparison_id)
    return json_response(_read(caller, comparison_id)[0])


@router.delete("/{comparison_id}", status_code=204)
def delete_comparison(caller: Calling, comparison_id: str) -> None:
    """Remove it with all its jobs."""
    comparisons.delete(caller.database, owner=caller.owner, comparison_id=comparison_id)


def _summary_rows(described: Described, summary: Summary, part: str) -> Iterator[Sequence[object]]:
    if part == "results":
        columns = [
            (name, figure)
            for cell in summary.results[:1]
            for name in cell.measures
            for figure in ("best", "mean", "std")
        ]
        yield ["dataset_id", "dataset", "optimizer", "runs", *map("_".join, columns)]
        for cell in summary.results:
            figures = (getattr(cell.measures[name], figure) for name, figure in columns)
            yield [cell.dataset_id, described.dataset_names[cell.dataset_id], cell.optimizer, cell.runs, *figures]
    elif part == "ranks":
        yield ["measure", "optimizer", "mean_rank", "friedman_p_value"]
        for measure, ranking in summary.rankings.items():
            yield from (
                [measure, *rank, ranking.friedman and ranking.friedman.p_value] for rank in ranking.mean_ranks.items()
            )
    else:
        yield ["measure", *Pair.model_fields]
        for measure, ranking in summary.rankings.items():
            yield from ([measure, *dict(pair).values()] for pair in ranking.pairs)


@router.get(
    "/{comparison_id}/summary.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}, **documented(409)},
)
def get_summary_csv(
    caller: Calling, comparison_id: str, part: Literal["results", "ranks", "pairs"] = "results"
) -> Response:
    text = spreadsheets.csv_text(_summary_rows(*_summed_up(caller, comparison_id), part))
    return Response(
        text, headers=spreadsheets.attachment(f"{comparison_id}-{part}.csv"), media_type=spreadsheets.MEDIA_TYPE
    )


@router.get("/{comparison_id}/report", response_class=Response, responses=HTML_PAGE["responses"] | documented(409))
def get_comparison_report(caller: Calling, comparison_id: str) -> Response:
    """One self-contained page."""
    from swarmsift.reports.pages import comparison_report

    described, summary = _summed_up(caller, comparison_id)
    return page_of_html(comparison_report(described.model_dump(exclude_none=True), summary))
