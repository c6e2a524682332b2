"""What a request must pass before any of its body is read, and what every answer gets."""

import time

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from swarmsift.logs import log
from swarmsift.settings import Settings

from .access import Access
from .errors import answer
from .monitoring import REQUESTS

_MOST_SPEC_BYTES = 16 * 1024**2
_UPLOAD_ENDINGS = ("/select", "/datasets", "/predict")
_SAFE_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"SAMEORIGIN"),
    (b"referrer-policy", b"same-origin"),
]


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings, self.access = app, settings, Access(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers, uploads = MutableHeaders(scope=scope), scope["path"].endswith(_UPLOAD_ENDINGS)
        limit, received, started = (
            self.settings.max_upload_bytes if uploads else _MOST_SPEC_BYTES,
            0,
            time.perf_counter(),
        )

        def check_size(size: int) -> None:
            if size > limit:
                remedy = " The operator can raise SWARMSIFT_MAX_UPLOAD_BYTES." * uploads
                raise HTTPException(413, f"The request is larger than the limit of {limit:,} bytes.{remedy}")

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check_size(received)
            return message

        async def observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SAFE_HEADERS]
                route, seconds = getattr(scope.get("route"), "name", "none"), time.perf_counter() - started
                REQUESTS.labels(route, message["status"]).observe(seconds)
                log.debug(
                    "request", route=route, status=message["status"], seconds=seconds, **scope.get("path_params", {})
                )
            await send(message)

        try:
            scope["owner"] = self.access.owner(headers, scope["method"], scope["path"])
            check_size(int(headers.get("content-length", 0)))
        except HTTPException as refusal:
            return await answer(None, refusal)(scope, receive, observed)
        if not uploads:
            headers["content-type"] = "application/json"  # `curl -d` labels its JSON as a form
        return await self.app(scope, counted, observed)
