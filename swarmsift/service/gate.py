"""Middleware that checks a request's caller and size before its body is read, and times every answer."""

import time

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from swarmsift.logs import log
from swarmsift.settings import Settings

from .access import Access
from .errors import problem_response
from .monitoring import REQUESTS
from .uploads import MOST_SPEC_BYTES

_UPLOAD_ENDINGS = ("/select", "/datasets", "/predict")
_SECURITY_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"SAMEORIGIN"),
    (b"referrer-policy", b"same-origin"),
]


def _with_headers_and_timing(scope: Scope, send: Send) -> Send:
    started = time.perf_counter()

    async def wrapped_send(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message.get("headers", ()), *_SECURITY_HEADERS]
            route = getattr(scope.get("route"), "name", "none")
            seconds = time.perf_counter() - started
            REQUESTS.labels(route, message["status"]).observe(seconds)
            log.debug("request", route=route, status=message["status"], seconds=seconds, **scope.get("path_params", {}))
        await send(message)

    return wrapped_send


class _SizeLimit:
    def __init__(self, most_bytes: int, remedy: str = "") -> None:
        self._most_bytes = most_bytes
        self._remedy = remedy

    def check(self, size: int) -> None:
        if size > self._most_bytes:
            detail = f"The request is larger than the limit of {self._most_bytes:,} bytes.{self._remedy}"
            raise HTTPException(413, detail)

    def enforced_on(self, receive: Receive) -> Receive:
        """Count the bytes as they come, since a chunked request declares no length."""
        received = 0

        async def wrapped_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self.check(received)
            return message

        return wrapped_receive


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._access = Access(settings)
        self._spec_limit = _SizeLimit(MOST_SPEC_BYTES)
        self._upload_limit = _SizeLimit(
            settings.max_upload_bytes, " The operator can raise SWARMSIFT_MAX_UPLOAD_BYTES."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        send = _with_headers_and_timing(scope, send)
        headers = MutableHeaders(scope=scope)
        is_upload = scope["path"].endswith(_UPLOAD_ENDINGS)
        limit = self._upload_limit if is_upload else self._spec_limit
        try:
            scope["owner"] = self._access.owner(headers, scope["method"], scope["path"])
            limit.check(int(headers.get("content-length", 0)))
        except HTTPException as refusal:
            return await problem_response(refusal)(scope, receive, send)
        if not is_upload:
            headers["content-type"] = "application/json"  # `curl -d` labels its JSON as a form
        return await self._app(scope, limit.enforced_on(receive), send)
