"""What a finished job offers besides its result: a report, the reduced table, the model and predictions."""

import json
from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse

from swarmsift.schemas import Documented, Notice
from swarmsift.selection.result import Result
from swarmsift.service import spreadsheets
from swarmsift.service.context import Caller, Calling
from swarmsift.service.errors import documented
from swarmsift.service.jobs.fitted_models import reduced_csv
from swarmsift.service.uploads import Uploading, upload_schema
from swarmsift.service.views import HTML_PAGE, json_response, page_of_html
from swarmsift.store import datasets, jobs
from swarmsift.store.errors import Conflict, NotFound

from .routes import succeeded

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["outputs"], responses=documented(409))
_ROWS = {
    "schema": {
        "type": "object",
        "required": ["rows"],
        "properties": {"rows": {"type": "array", "items": {"type": "object"}}},
    },
    "example": {"rows": [{"radius": 14.2, "texture": 20.1, "colour": "red"}]},
}
_PREDICT_REQUEST = upload_schema()
_PREDICT_REQUEST["requestBody"]["content"]["application/json"] = _ROWS


class Predictions(Documented):
    predictions: list[str]
    scores: list[dict[str, float]]
    """For each label: a two-class SVM's decision value, or else its share of the votes."""
    warnings: list[Notice]


def _finished(caller: Calling, job_id: str) -> sa.Row:
    return succeeded(jobs.get(caller.database, owner=caller.owner, job_id=job_id))


Finished = Annotated[sa.Row, Depends(_finished)]


def _dataset_name(caller: Caller, job: sa.Row) -> str:
    try:
        return json.loads(datasets.get(caller.database, owner=caller.owner, dataset_id=job.dataset_id).description)[
            "name"
        ]
    except NotFound:
        return job.id


def _download_name(caller: Caller, job: sa.Row, ending: str) -> dict[str, str]:
    return spreadsheets.attachment(_dataset_name(caller, job).split(".")[0][:80] + ending)


@router.get("/report", **HTML_PAGE)
def get_report(caller: Calling, job: Finished) -> Response:
    """One self-contained page."""
    from swarmsift.reports.pages import job_report

    return page_of_html(
        job_report(Result.model_validate_json(job.result), json.loads(job.spec), _dataset_name(caller, job))
    )


@router.get("/data.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def get_reduced_table(caller: Calling, job: Finished) -> Response:
    """The dataset, cut down to the selected columns and the target."""
    try:
        table = datasets.load(caller.database, owner=caller.owner, dataset_id=job.dataset_id)
    except NotFound:
        raise Conflict("dataset_deleted", "The job's dataset was deleted. Its result and model remain.") from None
    lines, headers = (
        reduced_csv(table, Result.model_validate_json(job.result)),
        _download_name(caller, job, "-selected.csv"),
    )
    return StreamingResponse(lines, headers=headers, media_type=spreadsheets.MEDIA_TYPE)


@router.get("/model", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}})
def get_model(caller: Calling, job: Finished, format: Literal["skops", "onnx"] = "skops") -> Response:
    """The fitted pipeline. It needs no swarmsift to run."""
    model = caller.service.models.of(job).fitted()
    content = model.to_skops() if format == "skops" else model.to_onnx()
    return Response(content, headers=_download_name(caller, job, f".{format}"), media_type="application/octet-stream")


@router.post("/predict", response_model=Predictions, openapi_extra=_PREDICT_REQUEST)
def predict(caller: Calling, job: Finished, upload: Uploading) -> Response:
    """Columns are matched by name, and only the selected ones are needed."""
    return json_response(caller.service.models.of(job).predictions_json(upload, caller.service.settings))
