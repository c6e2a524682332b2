"""A stored comparison as JSON, CSV or a report. Each takes time in proportion to its jobs, and is a helper's task."""

import sqlalchemy as sa

from swarmsift.selection.comparisons.summary import Summary
from swarmsift.service.files import FileAnswer, file_of
from swarmsift.service.helpers.tasks import Account
from swarmsift.service.spreadsheets import CSV_MEDIA_TYPE
from swarmsift.store import comparisons
from swarmsift.store.queries import JsonPage, Paging
from swarmsift.store.schema import Status

from .schemas import ComparisonRequest, Description, comparison_json
from .summary import SummaryPart, summary_csv


def stored(account: Account, comparison_id: str) -> sa.Row:
    return comparisons.get(account.database, owner=account.owner, comparison_id=comparison_id)


def as_json(account: Account, comparison: sa.Row) -> bytes:
    """With the summary, if the row has one."""
    summary_json = getattr(comparison, "summary", None)
    summary = Summary.model_validate_json(summary_json) if summary_json else None
    return comparison_json(comparison, comparisons.count_jobs_by_status(account.database, comparison.id), summary)


def page(account: Account, paging: Paging, status: Status | None, dataset_id: str | None) -> JsonPage:
    return comparisons.page(
        account.database, paging, lambda row: as_json(account, row), status=status, dataset_id=dataset_id
    )


def as_csv(account: Account, comparison: sa.Row, part: SummaryPart) -> FileAnswer:
    description = Description.model_validate_json(comparison.description)
    text = summary_csv(Summary.model_validate_json(comparison.summary), description.dataset_names, part)
    return FileAnswer(file_of([text]), CSV_MEDIA_TYPE, f"{comparison.id}-{part}.csv")


def as_report(account: Account, comparison: sa.Row) -> str:
    from swarmsift.reports.pages import comparison_report  # the API starts without Matplotlib

    description = Description.model_validate_json(comparison.description)
    request = description.model_dump(exclude_none=True, include=set(ComparisonRequest.model_fields))
    return comparison_report(Summary.model_validate_json(comparison.summary), description.dataset_names, request)
