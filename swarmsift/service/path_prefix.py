"""Middleware for a service that a proxy publishes under a path prefix."""

from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class PathPrefix:
    """Takes a path with or without the prefix, so `links` work whether the proxy strips it, keeps it or is bypassed."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_public_redirects(message: Message) -> None:
            if message.get("status") == HTTPStatus.TEMPORARY_REDIRECT:  # the router's answer to a trailing slash
                headers = MutableHeaders(scope=message)
                target = urlsplit(headers["location"])._replace(scheme="", netloc="")
                headers["location"] = self._prefix + target.geturl()
            await send(message)

        if scope["type"] == "http" and scope["path"].startswith(f"{self._prefix}/"):
            scope["path"] = scope["path"].removeprefix(self._prefix)
        await self._app(scope, receive, send_with_public_redirects)
