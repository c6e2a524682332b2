"""A succeeded job's report, tables and exported model, made in a helper process.

Some imports are late, so that the API starts without pandas and Matplotlib.
"""

import json
from collections.abc import Iterable, Iterator

import sqlalchemy as sa

from swarmsift.progress import Progress
from swarmsift.selection.result import Result
from swarmsift.service.datasets.lookup import load_table, stored_table
from swarmsift.service.files import FileAnswer, file_of
from swarmsift.service.helpers.tasks import Account
from swarmsift.service.reporting import Reader, Report
from swarmsift.service.responses import file_stem
from swarmsift.service.spreadsheets import CSV_MEDIA_TYPE, text_cells
from swarmsift.store import jobs, results, specs
from swarmsift.store.errors import Conflict, NotFound
from swarmsift.store.schema import Status
from swarmsift.store.table_format import StoredTable
from swarmsift.tables.labels import class_labels
from swarmsift.tables.tasks import Regression

from .lookup import require_success, succeeded_job, table_name
from .schemas import ExportFormat
from .stored_models import stored_model

_WORKING_COPIES = 3  # of the columns, while they are written as CSV


def _download(account: Account, job: sa.Row, ending: str, chunks: Iterable[str | bytes]) -> FileAnswer:
    media_type = CSV_MEDIA_TYPE if ending.endswith(".csv") else "application/octet-stream"
    return FileAnswer(file_of(chunks), media_type, file_stem(table_name(account, job)) + ending)


def report(account: Account, job_id: str, reader: Reader) -> Report:
    from swarmsift.reports.job_page import job_report, standing_report

    job = jobs.get_with_result(account.database, owner=account.owner, job_id=job_id)
    if not reader.wants_a_page:
        require_success(job)
    spec = json.loads(specs.whole(account.database, job))
    name = table_name(account, job)
    command = reader.address.curl("/v1/jobs", spec)
    if job.status == Status.SUCCEEDED:
        result = results.parse(job)
        has_predictions = result.metrics is not None and result.version > 1
        predictions = load_table(account, results.predictions(account.database, job_id)) if has_predictions else None
        html = job_report(result, spec, name, command, predictions)
    else:
        error = json.loads(job.error)["detail"] if job.error else None
        progress = Progress.model_validate_json(job.progress)
        html = standing_report(job.status, progress, error, spec["metric"], name, command)
    return Report(html, f"{file_stem(name)}-report.html")


def _reduced_csv(account: Account, stored: StoredTable, result: Result) -> Iterator[str]:
    """The id, the selected columns and the target."""
    from swarmsift.service.table_csv import column_cells, csv_chunks

    names = result.features.selected
    id_column = stored.without_rows.id_column
    if id_column not in (None, result.target, *names):
        names = [str(id_column), *names]
    account.require_memory(_WORKING_COPIES * stored.n_bytes(len(names) + 1))
    table = stored.load_columns([*names, result.target])
    columns = [column_cells(table, name) for name in names]
    if result.task == Regression.name:
        columns.append(column_cells(table, result.target))
    else:
        columns.append(text_cells(*class_labels(table, result.target)))
    return csv_chunks([*names, result.target], columns)


def reduced_table(account: Account, job_id: str) -> FileAnswer:
    job = succeeded_job(account, job_id)
    try:
        chunks = _reduced_csv(account, stored_table(account, job.dataset_id), results.parse(job))
    except NotFound:
        raise Conflict("dataset_deleted", "The job's dataset was deleted. Its result and model remain.") from None
    return _download(account, job, "-selected.csv", chunks)


def held_out_predictions(account: Account, job_id: str) -> FileAnswer:
    from swarmsift.service.table_csv import table_csv

    job = succeeded_job(account, job_id)
    result = results.parse(job)
    if result.metrics is None:
        raise Conflict("no_validation", "The job held out no rows. Run it again with a validation other than none.")
    if result.version == 1:
        detail = "The swarmsift that ran this job kept no held-out predictions. Send its spec again to get them."
        raise Conflict("predictions_not_kept", detail)
    table = load_table(account, results.predictions(account.database, job_id))
    return _download(account, job, "-predictions.csv", table_csv(table))


def exported_model(account: Account, job_id: str, format: ExportFormat) -> FileAnswer:
    job = jobs.get(account.database, owner=account.owner, job_id=job_id)
    model = stored_model(account, job_id)
    return _download(account, job, f".{format}", [model.to_skops() if format == "skops" else model.to_onnx()])
