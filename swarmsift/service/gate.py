"""What a request must pass before any of its body is read."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..store.settings import Settings
from .problems import answer

_MOST_SPEC_BYTES = 16 * 1024**2
_UPLOAD_ENDINGS = ("/select", "/datasets", "/predict")


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers, uploads, received = MutableHeaders(scope=scope), scope["path"].endswith(_UPLOAD_ENDINGS), 0
        limit = self.settings.max_upload_bytes if uploads else _MOST_SPEC_BYTES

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

        try:
            scope["owner"] = ""
            check_size(int(headers.get("content-length", 0)))
        except HTTPException as refusal:
            return await answer(None, refusal)(scope, receive, send)
        if not uploads:
            headers["content-type"] = "application/json"  # `curl -d` labels its JSON as a form
        return await self.app(scope, counted, send)
