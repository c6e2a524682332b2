"""Every error as an RFC 9457 problem. This is the only place that knows their HTTP statuses."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from swarmsift.errors import DISK_FULL, InvalidInput, SwarmsiftError, TooLarge
from swarmsift.logs import log
from swarmsift.schemas import invalid_fields
from swarmsift.store.database import OUTAGES, cause
from swarmsift.store.errors import Conflict, NotFound, QueueFull, Unavailable

MEDIA_TYPE = "application/problem+json"
_STATUSES: dict[type[SwarmsiftError], int] = {
    TooLarge: 413,
    InvalidInput: 422,
    NotFound: 404,
    Conflict: 409,
    QueueFull: 429,
    Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "2"}}
_DISK_FULL_MESSAGES = ("disk is full", "No space left")  # SQLite's and PostgreSQL's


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


class Explained(Exception):
    """Any error, as the caller is to see it. In this form it can leave a helper process."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status = status
        self.code = code
        self.detail = detail


def _as_invalid_input(error: RequestValidationError) -> InvalidInput:
    # A location starts with "body" or "query", which is no part of the field's name.
    faults = [{**fault, "loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()]
    return invalid_fields(faults)


def _is_disk_full(error: Exception) -> bool:
    if isinstance(error, OUTAGES):
        return any(sign in cause(error) for sign in _DISK_FULL_MESSAGES)
    return getattr(error, "errno", None) in DISK_FULL


def explain(error: Exception) -> Explained:
    if isinstance(error, Explained):
        return error
    if isinstance(error, RequestValidationError):
        error = _as_invalid_input(error)
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return Explained(status, error.code, error.detail)
    if isinstance(error, HTTPException):
        code = "too_large" if error.status_code == 413 else HTTPStatus(error.status_code).name.lower()
        return Explained(error.status_code, code, error.detail)
    if isinstance(error, MemoryError):
        detail = "The service has too little memory for this table. Send fewer rows or columns."
        return Explained(413, "too_large", detail)
    if isinstance(error, ClientDisconnect):
        return Explained(400, "disconnected", "The upload broke off.")
    if _is_disk_full(error):
        detail = "The service's disk is full, and nothing was stored. Delete old datasets, or add space."
        return Explained(507, "disk_full", detail)
    if isinstance(error, OUTAGES):
        log.warning("database unavailable", cause=cause(error))
        return Explained(503, "database_unavailable", "The database is not available. Try again shortly.")
    log.error("request failed", exc_info=error)
    return Explained(500, "internal_error", "The service failed; its log has more.")


def problem_response(error: Exception) -> JSONResponse:
    status, code, detail = explain(error).args
    detail = detail.encode(errors="backslashreplace").decode()  # it may quote a lone surrogate from the request
    problem = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    headers = _HEADERS.get(status, {}) | dict(getattr(error, "headers", None) or {})
    return JSONResponse(problem.model_dump(), status, headers, MEDIA_TYPE)


async def _handle(_: Request, error: Exception) -> JSONResponse:
    """A coroutine, or it would wait for one of the threads that stalled requests may hold."""
    return problem_response(error)


def handle_errors(app: FastAPI) -> None:
    # Starlette raises again whatever only the handler of Exception caught, so the expected kinds are named.
    refusals = (Explained, SwarmsiftError, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*refusals, OSError, MemoryError, *OUTAGES, Exception):
        app.add_exception_handler(kind, _handle)


def documented_errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI entries of a route's error answers."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": HTTPStatus(status).name.replace("_", " ").capitalize(), "content": content}
        for status in statuses
    }
