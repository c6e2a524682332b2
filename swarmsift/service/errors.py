"""Every error as an RFC 9457 problem. This is the only place that knows their HTTP statuses."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from swarmsift.errors import DISK_FULL, InvalidInput, SwarmsiftError, TooLarge
from swarmsift.logs import log
from swarmsift.schemas import invalid_fields
from swarmsift.store.database import OUTAGES, cause
from swarmsift.store.errors import Conflict, NotFound, QueueFull, Unavailable

MEDIA_TYPE = "application/problem+json"
_STATUSES: dict[type, int] = {
    TooLarge: 413,
    InvalidInput: 422,
    NotFound: 404,
    Conflict: 409,
    QueueFull: 429,
    Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "2"}}


class Problem(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "type": "about:blank",
                    "title": "Unprocessable Entity",
                    "status": 422,
                    "code": "unknown_column",
                    "detail": "target: there is no column 'clas'. Did you mean 'class'?",
                }
            ]
        }
    )

    type: str
    title: str
    status: int
    code: str
    detail: str


def _explain(error: Exception) -> tuple[int, str, str]:
    if isinstance(error, RequestValidationError):
        faults = [{**fault, "loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()]
        error = invalid_fields(faults)
        if faults[0]["type"] == "json_invalid":
            error = InvalidInput(
                "invalid_json",
                f"The body is not JSON: {faults[0]['ctx']['error']} at character {faults[0]['loc'][0]}.",
            )
    if isinstance(error, SwarmsiftError):
        return (
            next(status for kind, status in _STATUSES.items() if isinstance(error, kind)),
            error.code,
            error.detail,
        )
    if isinstance(error, HTTPException):
        return (
            error.status_code,
            "too_large" if error.status_code == 413 else HTTPStatus(error.status_code).name.lower(),
            error.detail,
        )
    if isinstance(error, MemoryError):
        return 413, "too_large", "The service has too little memory for this table. Send fewer rows or columns."
    if isinstance(error, ClientDisconnect):
        return 400, "disconnected", "The upload broke off."
    if getattr(error, "errno", None) in DISK_FULL or (
        isinstance(error, OUTAGES) and any(sign in cause(error) for sign in ("disk is full", "No space left"))
    ):
        return (
            507,
            "disk_full",
            "The service's disk is full, and nothing was stored. Delete old datasets, or add space.",
        )
    if isinstance(error, OUTAGES):
        log.warning("database unavailable", cause=cause(error))
        return 503, "database_unavailable", "The database is not available. Try again shortly."
    log.error("request failed", exc_info=error)
    return 500, "internal_error", "The service failed; its log has more."


def answer(request: Request | None, error: Exception) -> JSONResponse:
    status, code, detail = _explain(error)
    printable = detail.encode(errors="backslashreplace").decode()
    problem = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, code=code, detail=printable)
    headers = _HEADERS.get(status, {}) | dict(getattr(error, "headers", None) or {})
    return JSONResponse(problem.model_dump(), status, headers, MEDIA_TYPE)


def handle_errors(app: FastAPI) -> None:
    for kind in (
        SwarmsiftError,
        HTTPException,
        RequestValidationError,
        ClientDisconnect,
        OSError,
        MemoryError,
        *OUTAGES,
        Exception,
    ):
        app.add_exception_handler(kind, answer)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": HTTPStatus(status).name.replace("_", " ").capitalize(), "content": content}
        for status in statuses
    }
