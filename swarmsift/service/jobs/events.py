"""A job's progress as server-sent events."""

import contextlib
from collections.abc import AsyncIterator

import orjson
import sqlalchemy as sa
from fastapi.sse import format_sse_event

from swarmsift.service.context import Caller
from swarmsift.service.waiting import is_final
from swarmsift.store.database import OUTAGES
from swarmsift.store.errors import NotFound
from swarmsift.store.jobs import JobState

from .lookup import read_job, shown

_KEEP_ALIVE_S = 15  # proxies close a connection that stays silent


def _progress_event(job_id: str, state: JobState) -> bytes:
    data = orjson.dumps({"id": job_id, "status": state.status, "progress": orjson.Fragment(state.progress)})
    return format_sse_event(event="progress", data_str=data.decode())


async def job_events(caller: Caller, job: sa.Row) -> AsyncIterator[bytes]:
    state = None if is_final(job) else JobState(job.status, job.progress)
    sent = None
    while state:
        yield format_sse_event(comment="waiting") if state == sent else _progress_event(job.id, state)
        sent = state
        state = await caller.service.watcher.next_state(job.id, sent, _KEEP_ALIVE_S)
    with contextlib.suppress(NotFound, *OUTAGES):
        job = await read_job(caller, job.id)
        if is_final(job):
            yield format_sse_event(event=job.status, data_str=(await shown(caller, job)).decode())
