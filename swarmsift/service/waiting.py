"""The `wait` parameter, which works alike for jobs and comparisons."""

import asyncio
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from fastapi import Response

from swarmsift.store.schema import Status

from .context import Caller
from .errors import documented_errors
from .responses import json_response


def is_final(row: sa.Row) -> bool:
    return Status(row.status).is_final


async def read_after_wait(caller: Caller, read: Callable[[], sa.Row], wait: float) -> sa.Row:
    """Return the row that `read` finds, as soon as its status is final or `wait` seconds have passed."""
    row = await asyncio.to_thread(read)  # on the event loop's own threads, which uploads do not occupy
    if wait and not is_final(row):
        await caller.service.watcher.until_final(row.id, wait)
        row = await asyncio.to_thread(read)
    return row


def created_response(row: sa.Row, body: bytes, *, wait: float, location: str) -> Response:
    """Answer 200 if the caller waited for the work and it is final, or else 202."""
    status = 200 if wait and is_final(row) else 202
    return json_response(body, status, {"Location": location})


def documented_creation(model: type) -> dict[str, Any]:
    """The decorator arguments of a route that answers with `created_response`."""
    return {
        "status_code": 202,
        "response_model": model,
        "responses": {200: {"model": model, "description": "Final within `wait`"}, **documented_errors(429)},
    }
