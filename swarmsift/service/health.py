"""Whether the service is well."""

import asyncio

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from swarmsift.schemas import Documented
from swarmsift.service.context import CurrentCaller, Service
from swarmsift.service.monitoring import exposition
from swarmsift.store import slots
from swarmsift.store.errors import Unavailable

router = APIRouter(tags=["service"])
_READY_WITHIN_S = 3  # so that even a busy machine answers within 5


class Health(Documented):
    status: str = "ok"


@router.get("/healthz")
async def alive() -> Health:
    """The process answers."""
    return Health()


def _require_ready(service: Service) -> None:
    if not slots.live_nodes(service.database):
        raise Unavailable(
            "no_workers", "No job slot is ready. On a first start they take a while to compile their kernels."
        )
    if service.notifier and service.notifier.pending_messages() is None:
        raise Unavailable("redis_unavailable", "Redis cannot be reached. Jobs are accepted, and run when it is back.")


@router.get("/readyz")
async def ready(caller: CurrentCaller) -> Health:
    """A job would run now: the database answers, Redis too if it is used, and a slot has its kernels loaded."""
    try:
        await asyncio.wait_for(asyncio.to_thread(_require_ready, caller.service), _READY_WITHIN_S)
    except TimeoutError:
        raise Unavailable("database_unavailable", f"The database did not answer within {_READY_WITHIN_S} s.") from None
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(caller: CurrentCaller) -> Response:
    """For Prometheus."""
    return Response(exposition(caller.database), media_type=CONTENT_TYPE_LATEST)
