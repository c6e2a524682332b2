"""What a finished job offers besides its result: a report, the reduced table, the model and predictions."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from swarmsift.service.bodies import ReceivedBody
from swarmsift.service.context import Caller, CurrentCaller
from swarmsift.service.errors import Explained, documented_errors
from swarmsift.service.files import FileAnswer
from swarmsift.service.reporting import ReportReader
from swarmsift.service.responses import documented_content
from swarmsift.service.uploads import upload_schema
from swarmsift.store import jobs

from . import downloads, predictions, stored_models
from .lookup import require_success
from .schemas import ExportFormat, Predictions

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["outputs"], responses=documented_errors(409))
_PREDICT_REQUEST = upload_schema()
_PREDICT_REQUEST["requestBody"]["content"]["application/json"] = {
    "schema": {
        "type": "object",
        "required": ["rows"],
        "properties": {"rows": {"type": "array", "items": {"type": "object"}}},
    },
    "example": {"rows": [{"radius": 14.2, "texture": 20.1, "colour": "red"}]},
}


def _succeeded_job_id(caller: CurrentCaller, job_id: str) -> str:
    require_success(jobs.get(caller.database, owner=caller.owner, job_id=job_id))
    return job_id


SucceededJobId = Annotated[str, Depends(_succeeded_job_id)]


async def _with_model(
    caller: Caller, task: Callable[..., FileAnswer], job_id: str, *arguments: Any, expected_bytes: int = 0
) -> Response:
    """A worker stored the model when the job ended, unless another version ran it. Then it is fitted now, once."""
    try:
        answer = await caller.in_helper(task, job_id, *arguments, expected_bytes=expected_bytes)
    except Explained as error:
        if error.code != stored_models.NOT_STORED:
            raise
        async with caller.service.lock_of(job_id):
            await caller.in_helper(stored_models.fit_if_missing, job_id)
        answer = await caller.in_helper(task, job_id, *arguments, expected_bytes=expected_bytes)
    return answer.response()


@router.get("/report", response_class=Response, responses=documented_content("text/html"))
async def get_report(caller: CurrentCaller, job_id: str, reader: ReportReader) -> Response:
    """One self-contained page. With `Accept: text/html` there is one in every status."""
    report = await caller.in_helper(downloads.report, job_id, reader)
    return report.response()


@router.get("/data.csv", response_class=Response, responses=documented_content("text/csv"))
async def get_reduced_table(caller: CurrentCaller, job_id: str) -> Response:
    """The dataset, cut down to the selected columns and the target."""
    answer = await caller.in_helper(downloads.reduced_table, job_id)
    return answer.response()


@router.get("/predictions.csv", response_class=Response, responses=documented_content("text/csv"))
async def get_held_out_predictions(caller: CurrentCaller, job_id: str) -> Response:
    """The held-out predictions behind the result's `metrics`."""
    answer = await caller.in_helper(downloads.held_out_predictions, job_id)
    return answer.response()


@router.get("/model", response_class=Response, responses=documented_content("application/octet-stream"))
async def get_model(caller: CurrentCaller, succeeded_id: SucceededJobId, format: ExportFormat = "skops") -> Response:
    """The fitted pipeline. It needs no swarmsift to run."""
    return await _with_model(caller, downloads.exported_model, succeeded_id, format)


@router.post("/predict", response_model=Predictions, openapi_extra=_PREDICT_REQUEST)
async def predict(
    caller: CurrentCaller, succeeded_id: SucceededJobId, body: ReceivedBody, request: Request
) -> Response:
    """Columns are matched by name, and only the selected ones are needed. `Accept: text/csv` gives a table."""
    wants_csv = request.headers.get("accept", "").startswith("text/csv")
    task = predictions.as_csv if wants_csv else predictions.as_json
    return await _with_model(caller, task, succeeded_id, body, expected_bytes=body.expected_bytes)
