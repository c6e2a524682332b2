"""What a finished job offers besides its result: a report, the reduced table, the model and predictions."""

import json
from typing import Annotated

import orjson
import sqlalchemy as sa
from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse

from swarmsift.service.context import Caller, CurrentCaller
from swarmsift.service.datasets.lookup import dataset_name, load_table
from swarmsift.service.errors import documented_errors
from swarmsift.service.responses import attachment, documented_content, html_response, json_response
from swarmsift.service.spreadsheets import CSV_MEDIA_TYPE
from swarmsift.service.uploads import ReceivedUpload, upload_schema
from swarmsift.store import jobs, results
from swarmsift.store.errors import Conflict, NotFound

from .fitted_models import ExportFormat
from .lookup import require_success
from .schemas import Predictions

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["outputs"], responses=documented_errors(409))
_LONGEST_FILE_STEM = 80
_PREDICT_REQUEST = upload_schema()
_PREDICT_REQUEST["requestBody"]["content"]["application/json"] = {
    "schema": {
        "type": "object",
        "required": ["rows"],
        "properties": {"rows": {"type": "array", "items": {"type": "object"}}},
    },
    "example": {"rows": [{"radius": 14.2, "texture": 20.1, "colour": "red"}]},
}


def _succeeded_job(caller: CurrentCaller, job_id: str) -> sa.Row:
    job = jobs.get(caller.database, owner=caller.owner, job_id=job_id)
    require_success(job)
    return job


SucceededJob = Annotated[sa.Row, Depends(_succeeded_job)]


def _title(caller: Caller, job: sa.Row) -> str:
    """The name of the job's dataset, or the job's id if that was deleted."""
    try:
        return dataset_name(caller, job.dataset_id)
    except NotFound:
        return job.id


def _download_headers(caller: Caller, job: sa.Row, ending: str) -> dict[str, str]:
    stem = _title(caller, job).split(".")[0]
    return attachment(stem[:_LONGEST_FILE_STEM] + ending)


@router.get("/report", response_class=Response, responses=documented_content("text/html"))
def get_report(caller: CurrentCaller, job: SucceededJob) -> Response:
    """One self-contained page."""
    from swarmsift.reports.pages import job_report  # the API starts without Matplotlib

    return html_response(job_report(results.parse(job), json.loads(job.spec), _title(caller, job)))


@router.get("/data.csv", response_class=Response, responses=documented_content("text/csv"))
def get_reduced_table(caller: CurrentCaller, job: SucceededJob) -> Response:
    """The dataset, cut down to the selected columns and the target."""
    from .reduced_table import reduced_csv  # the API starts without pandas

    try:
        table = load_table(caller, job.dataset_id)
    except NotFound:
        raise Conflict("dataset_deleted", "The job's dataset was deleted. Its result and model remain.") from None
    headers = _download_headers(caller, job, "-selected.csv")
    return StreamingResponse(reduced_csv(table, results.parse(job)), headers=headers, media_type=CSV_MEDIA_TYPE)


@router.get("/predictions.csv", response_class=Response, responses=documented_content("text/csv"))
def get_held_out_predictions(caller: CurrentCaller, job: SucceededJob) -> Response:
    """The held-out predictions behind the result's `metrics`."""
    from swarmsift.service.table_csv import table_csv  # the API starts without pandas

    result = results.parse(job)
    if result.metrics is None:
        raise Conflict("no_validation", "The job held out no rows. Run it again with a validation other than none.")
    if result.version == 1:
        detail = "The swarmsift that ran this job kept no held-out predictions. Send its spec again to get them."
        raise Conflict("predictions_not_kept", detail)
    table = results.predictions(caller.database, job.id)
    headers = _download_headers(caller, job, "-predictions.csv")
    return StreamingResponse(table_csv(table), headers=headers, media_type=CSV_MEDIA_TYPE)


@router.get("/model", response_class=Response, responses=documented_content("application/octet-stream"))
def get_model(caller: CurrentCaller, job: SucceededJob, format: ExportFormat = "skops") -> Response:
    """The fitted pipeline. It needs no swarmsift to run."""
    content = caller.service.models.of(job).export(format)
    headers = _download_headers(caller, job, f".{format}")
    return Response(content, headers=headers, media_type="application/octet-stream")


@router.post("/predict", response_model=Predictions, openapi_extra=_PREDICT_REQUEST)
def predict(caller: CurrentCaller, job: SucceededJob, upload: ReceivedUpload) -> Response:
    """Columns are matched by name, and only the selected ones are needed."""
    predictions = caller.service.models.of(job).predict(upload, caller.service.settings)
    return json_response(orjson.dumps(predictions))
