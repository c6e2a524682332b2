"""A stored comparison as JSON, CSV or a report. Each takes time in proportion to its jobs, and is a helper's task."""

import sqlalchemy as sa

from swarmsift.selection.comparisons.summary import Summary
from swarmsift.service.files import FileAnswer, file_of
from swarmsift.service.helpers.tasks import Account
from swarmsift.service.reporting import Reader, Report
from swarmsift.service.responses import file_stem
from swarmsift.service.spreadsheets import CSV_MEDIA_TYPE
from swarmsift.store import comparisons
from swarmsift.store.queries import JsonPage, Paging
from swarmsift.store.schema import Status

from .schemas import ComparisonRequest, Description, comparison_json
from .summary import SummaryPart, summary_csv


def stored(account: Account, comparison_id: str) -> sa.Row:
    return comparisons.get(account.database, owner=account.owner, comparison_id=comparison_id)


def _summary(comparison: sa.Row) -> Summary | None:
    summary_json = getattr(comparison, "summary", None)  # a list's rows have no such column
    return Summary.model_validate_json(summary_json) if summary_json else None


def as_json(account: Account, comparison: sa.Row) -> bytes:
    job_counts = comparisons.count_jobs_by_status(account.database, comparison.id)
    return comparison_json(comparison, job_counts, _summary(comparison))


def page(account: Account, paging: Paging, status: Status | None, dataset_id: str | None) -> JsonPage:
    return comparisons.page(
        account.database, paging, lambda row: as_json(account, row), status=status, dataset_id=dataset_id
    )


def _file_name(description: Description, ending: str) -> str:
    return f"{file_stem(description.dataset_names[description.dataset_ids[0]])}-comparison-{ending}"


def as_csv(account: Account, comparison: sa.Row, part: SummaryPart) -> FileAnswer:
    description = Description.model_validate_json(comparison.description)
    text = summary_csv(Summary.model_validate_json(comparison.summary), description.dataset_names, part)
    return FileAnswer(file_of([text]), CSV_MEDIA_TYPE, _file_name(description, f"{part}.csv"))


def as_report(account: Account, comparison: sa.Row, reader: Reader) -> Report:
    from swarmsift.reports.comparison_page import Compared, comparison_report  # the API starts without Matplotlib

    description = Description.model_validate_json(comparison.description)
    request = description.model_dump(exclude_none=True, include=set(ComparisonRequest.model_fields))
    compared = Compared(
        dataset_names=description.dataset_names,
        optimizer_names={label: spec.optimizer for label, spec in description.specs_by_label.items()},
        job_counts=comparisons.count_jobs_by_status(account.database, comparison.id),
        preset=description.spec.preset,
        command=reader.address.curl("/v1/comparisons", request),
    )
    return Report(comparison_report(_summary(comparison), compared), _file_name(description, "report.html"))
