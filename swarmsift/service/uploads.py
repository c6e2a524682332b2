"""Receives a file, as multipart or as the raw body. It is spooled to an unnamed temporary file."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import PureWindowsPath
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from swarmsift.errors import InvalidInput
from swarmsift.tables.readers.options import ReadOptions

_IN_MEMORY_BYTES = 1024**2
_MOST_FIELD_BYTES = 16 * 1024**2
_FILE_FIELDS = ("file", "labels")
_HOW = "Send it as curl -F file=@table.csv, or as the body with --data-binary @table.csv."


@dataclass
class Upload:
    file: IO[bytes]
    name: str
    fields: dict[str, str]
    labels: UploadFile | None = None

    def digest(self) -> str:
        files = [self.file, *([self.labels.file] if self.labels else [])]
        digests = [hashlib.file_digest(file, "sha256").hexdigest() for file in files]  # type: ignore[call-overload]
        for file in files:
            file.seek(0)
        return ascii([self.name, digests, sorted(self.fields.items())])

    def options(self) -> ReadOptions:
        return ReadOptions.parse({name: value for name, value in self.fields.items() if name != "spec" and value != ""})


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/")


async def receive_upload(request: Request) -> AsyncIterator[Upload]:
    fields = {name: value for name, value in request.query_params.items() if name != "wait"}
    if not is_multipart(request):
        with SpooledTemporaryFile(_IN_MEMORY_BYTES) as body:
            async for chunk in request.stream():
                await asyncio.to_thread(body.write, chunk)
            if not body.tell():
                raise InvalidInput("empty_file", f"The request has no file, or an empty one. {_HOW}")
            body.seek(0)
            yield Upload(body, fields.pop("name", "upload"), fields)
        return
    async with request.form(max_files=4, max_fields=32, max_part_size=_MOST_FIELD_BYTES) as form:
        file, labels = form.get("file"), form.get("labels")
        if not isinstance(file, UploadFile) or isinstance(labels, str) or len(form.getlist("file")) > 1:
            raise InvalidInput(
                "file_required", f"file: one uploaded file is required, and labels must be one too. {_HOW}"
            )
        for name, value in form.items():
            if name not in _FILE_FIELDS:
                fields[name] = (
                    value
                    if isinstance(value, str)
                    else (await value.read(_MOST_FIELD_BYTES)).decode("utf-8-sig", "replace")
                )
        yield Upload(file.file, fields.pop("name", PureWindowsPath(file.filename or "upload").name), fields, labels)


Uploading = Annotated[Upload, Depends(receive_upload, scope="function")]


def upload_schema(**extra_fields: Any) -> dict[str, Any]:
    """The OpenAPI request of a route that takes an `Upload`."""
    options, binary = ReadOptions.model_json_schema()["properties"], {"type": "string", "format": "binary"}
    fields = {
        name: {**schema.get("anyOf", [schema])[0], "description": schema["description"]}
        for name, schema in options.items()
    }
    fields["kinds"] = {"type": "string", "description": options["kinds"]["description"]}
    fields["labels"] = {**binary, "description": "A second table, of sample ids and their labels."}
    fields |= {"name": {"type": "string", "description": "By default the file's."}, **extra_fields}
    form = {"type": "object", "required": ["file"], "properties": {"file": binary, **fields}}
    return {
        "parameters": [
            {"name": name, "in": "query", "schema": schema}
            for name, schema in fields.items()
            if schema.get("format") != "binary"
        ],
        "requestBody": {
            "required": True,
            "content": {
                "multipart/form-data": {"schema": form},
                "application/octet-stream": {"schema": binary},
            },
        },
    }
