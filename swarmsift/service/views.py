"""The answers' shapes, and how stored rows become them. Stored JSON is passed on without being parsed."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

import sqlalchemy as sa
from fastapi import Response
from pydantic import ConfigDict

from swarmsift.progress import Progress
from swarmsift.schemas import Documented, Notice
from swarmsift.selection.result import Result
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.schema import Status
from swarmsift.tables.table import Column

Item = TypeVar("Item")
HTML_PAGE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/html": {}}}}}
_JOB_LINKS = ("result", "events", "cancel", "report", "data.csv", "model", "predict")


class Page(Documented, Generic[Item]):
    items: list[Item]
    next: str | None
    """Pass it as `after` for the next page; null on the last."""


class Dataset(Documented):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "id": "ds_0657c3a1f2b4c09d1e7a55b3c2f0",
                    "name": "tumours.csv",
                    "format": "csv",
                    "read_as": {"encoding": "utf-8", "delimiter": ",", "decimal": ".", "header": True},
                    "n_rows": 569,
                    "target": "class",
                    "classes": {"B": 357, "M": 212},
                    "columns": [
                        {"name": "radius", "kind": "numeric", "missing": 0},
                        {"name": "class", "kind": "categorical", "missing": 0},
                    ],
                    "warnings": [],
                    "created_at": "2027-01-02T10:00:00Z",
                }
            ]
        }
    )

    id: str
    name: str
    format: str
    read_as: dict[str, Any]
    """The encoding, delimiter, decimal mark, header or sheet that was used. An upload can set each."""
    n_rows: int
    target: str | None
    """Null when it cannot be told."""
    classes: dict[str, int]
    columns: list[Column]
    warnings: list[Notice]
    created_at: datetime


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


def moment(seconds: float | None) -> str | None:
    return (
        None
        if seconds is None
        else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    )


def spliced(fields: dict[str, Any], **stored: str | None) -> str:
    return (
        json.dumps(fields, separators=(",", ":"))[:-1]
        + "".join(f',"{name}":{text or "null"}' for name, text in stored.items())
        + "}"
    )


def job_json(row: sa.Row) -> str:
    path, result = f"/v1/jobs/{row.id}", getattr(row, "result", None)
    fields = {
        "id": row.id,
        "status": row.status,
        "attempts": row.attempts,
        "comparison_id": row.comparison_id,
        **{name: moment(getattr(row, name)) for name in ("created_at", "started_at", "finished_at")},
        "links": {
            "self": path,
            "dataset": f"/v1/datasets/{row.dataset_id}",
            **{name: f"{path}/{name}" for name in _JOB_LINKS},
        },
    }
    return spliced(
        fields, error=row.error, spec=row.spec, progress=row.progress, **{"result": result} if result else {}
    )


def json_response(text: str | bytes, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(text, status, headers, "application/json")


def page_of_html(text: str, policy: str = "default-src 'none'") -> Response:
    return Response(
        text, headers={"Content-Security-Policy": f"{policy}; style-src 'self' 'unsafe-inline'"}, media_type="text/html"
    )


def page_response(items: Iterable[str], cursor: str | None) -> Response:
    return json_response(spliced({"next": cursor}, items=f"[{','.join(items)}]"))
