"""A job as the API shows it, and how a stored row becomes one."""

from datetime import datetime
from typing import Literal

import orjson
import sqlalchemy as sa

from swarmsift.progress import Progress
from swarmsift.schemas import Documented, Notice
from swarmsift.selection.result import Result
from swarmsift.service.responses import public_path, timestamp
from swarmsift.store import results, specs
from swarmsift.store.database import Database
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.schema import Status

ExportFormat = Literal["skops", "onnx"]
_LINKED_ROUTES = ("result", "events", "cancel", "report", "data.csv", "predictions.csv", "model", "predict")


class Failure(Documented):
    code: str
    detail: str


class Job(Documented):
    id: str
    status: Status
    spec: JobSpec
    """With every default filled in. Sent again, it repeats the job."""
    progress: Progress
    attempts: int
    comparison_id: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: Failure | None
    links: dict[str, str]
    result: Result | None = None
    """Once there is one. Lists leave it out."""


class Predictions(Documented):
    predictions: list[str] | list[float]
    """A label for each row, or for regression a number."""
    probabilities: list[dict[str, float]] | None = None
    """For classes: each label's calibrated probability. A row's sum to 1."""
    scores: list[dict[str, float]] | None = None
    """For classes: each label's decision value, or else its share of the votes."""
    ids: list[str | None] | None = None
    """When the rows have the training table's id column: its cells as written, and null for an empty one."""
    warnings: list[Notice]


def job_path(job_id: str) -> str:
    return public_path(f"/v1/jobs/{job_id}")


def job_json(database: Database, row: sa.Row) -> bytes:
    """The row as a `Job`, with its result if the row was read with one.

    The stored spec, progress and error are passed on unparsed. Building a `Job` of each row makes a list many times
    slower, above all when the progress names thousands of columns.
    """
    path = job_path(row.id)
    links = {"self": path, "dataset": public_path(f"/v1/datasets/{row.dataset_id}")}
    links |= {route: f"{path}/{route}" for route in _LINKED_ROUTES}
    job = {
        "id": row.id,
        "status": row.status,
        "attempts": row.attempts,
        "comparison_id": row.comparison_id,
        "created_at": timestamp(row.created_at),
        "started_at": timestamp(row.started_at),
        "finished_at": timestamp(row.finished_at),
        "links": links,
        "error": orjson.Fragment(row.error) if row.error else None,
        "spec": orjson.Fragment(specs.whole(database, row)),
        "progress": orjson.Fragment(row.progress),
    }
    if getattr(row, "result", None):
        job["result"] = orjson.Fragment(results.as_json(row))
    return orjson.dumps(job)
