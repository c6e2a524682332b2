"""What the answers of all resources share: paths, JSON, pages of a list, HTML and downloads."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import orjson
from fastapi import Response

from swarmsift.schemas import Documented
from swarmsift.settings import load_settings

Item = TypeVar("Item")
_LONGEST_FILE_STEM = 80


class Page(Documented, Generic[Item]):
    items: list[Item]
    next: str | None
    """Pass it as `after` for the next page; null on the last."""


@cache
def _path_prefix() -> str:
    return load_settings().path_prefix


def public_path(path: str) -> str:
    """A route's path as callers reach it, for `links` and `Location`."""
    return _path_prefix() + path


def timestamp(seconds: float | None) -> str | None:
    """Seconds since 1970 as RFC 3339 text."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def json_response(body: str | bytes, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(body, status, headers, "application/json")


def page_response(items: Iterable[str | bytes], next_cursor: str | None) -> Response:
    """Answer with a `Page` of items that are JSON already."""
    return json_response(orjson.dumps({"next": next_cursor, "items": [orjson.Fragment(item) for item in items]}))


def html_response(text: str, policy: str = "default-src 'none'") -> Response:
    headers = {"Content-Security-Policy": f"{policy}; style-src 'self' 'unsafe-inline'"}
    return Response(text, headers=headers, media_type="text/html")


def file_stem(name: str) -> str:
    """A table's name, to start those of its downloads."""
    return (name.split(".")[0] or "table")[:_LONGEST_FILE_STEM]


def disposition(name: str, kind: str = "attachment") -> dict[str, str]:
    """The header that gives an answer the name under which it is saved."""
    ascii_name = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    return {"Content-Disposition": f"{kind}; filename=\"{ascii_name}\"; filename*=UTF-8''{quote(name, safe='')}"}


def documented_content(media_type: str) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI entry of a route that answers with something other than JSON."""
    if media_type == "text/event-stream":  # tools would hold each event against its schema
        content = {}
    elif media_type.startswith("text/"):
        content = {"schema": {"type": "string"}}
    else:
        content = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": {media_type: content}}}
