"""A request's body. The API only copies its bytes to a temporary file; a helper process makes sense of them."""

import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import IO, Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from swarmsift.schemas import Strict

from .helpers.channel import spooled_file

Model = TypeVar("Model", bound=Strict)
_MEMORY_PER_BYTE = 4  # what reading a table usually takes


@dataclass
class Body:
    file: IO[bytes]
    size: int
    content_type: str
    query: dict[str, str]

    @property
    def expected_bytes(self) -> int:
        return _MEMORY_PER_BYTE * self.size

    def parse_json(self, model: type[Model]) -> Model:
        return model.parse_json(self.file.read().decode("utf-8-sig", "replace"))


async def _receive(request: Request) -> AsyncIterator[Body]:
    with spooled_file() as file:
        writer = UploadFile(file)  # type: ignore[arg-type]  # it leaves the event loop only to write to the disk
        async for chunk in request.stream():
            await writer.write(chunk)
        yield Body(file, file.seek(0, os.SEEK_END), request.headers.get("content-type", ""), dict(request.query_params))


ReceivedBody = Annotated[Body, Depends(_receive, scope="function")]


def json_body_schema(model: type[Strict]) -> dict[str, Any]:
    """The OpenAPI request of a route whose body is this model."""
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}}
    return {"requestBody": {"required": True, "content": content}}
