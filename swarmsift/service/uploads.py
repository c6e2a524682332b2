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
MOST_SPEC_BYTES = 16 * 1024**2  # a spec may name every column of a wide table
_FILE_FIELDS = ("file", "labels")
_HOW_TO_SEND = "Send it as curl -F file=@table.csv, or as the body with --data-binary @table.csv."


@dataclass
class Upload:
    file: IO[bytes]
    name: str
    fields: dict[str, str]
    labels: UploadFile | None = None

    def digest(self) -> str:
        """A text that stands for the whole upload. Stored fingerprints depend on its exact form."""
        files = [self.file, self.labels.file] if self.labels else [self.file]
        digests = [hashlib.file_digest(file, "sha256").hexdigest() for file in files]  # type: ignore[call-overload]
        for file in files:
            file.seek(0)
        return ascii([self.name, digests, sorted(self.fields.items())])

    def options(self) -> ReadOptions:
        return ReadOptions.parse({name: value for name, value in self.fields.items() if name != "spec" and value != ""})


def _is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/")


async def _field_text(value: UploadFile | str) -> str:
    """A field may come as a file, as in `curl -F spec=@spec.json`."""
    if isinstance(value, str):
        return value
    content = await value.read(MOST_SPEC_BYTES)
    return content.decode("utf-8-sig", "replace")


async def receive_upload(request: Request) -> AsyncIterator[Upload]:
    fields = {name: value for name, value in request.query_params.items() if name != "wait"}
    if not _is_multipart(request):
        with SpooledTemporaryFile(_IN_MEMORY_BYTES) as body:
            async for chunk in request.stream():
                await asyncio.to_thread(body.write, chunk)
            if not body.tell():
                raise InvalidInput("empty_file", f"The request has no file, or an empty one. {_HOW_TO_SEND}")
            body.seek(0)
            yield Upload(body, fields.pop("name", "upload"), fields)
        return
    async with request.form(max_files=4, max_fields=32, max_part_size=MOST_SPEC_BYTES) as form:
        file = form.get("file")
        labels = form.get("labels")
        if not isinstance(file, UploadFile) or isinstance(labels, str) or len(form.getlist("file")) > 1:
            raise InvalidInput(
                "file_required", f"file: one uploaded file is required, and labels must be one too. {_HOW_TO_SEND}"
            )
        for name, value in form.items():
            if name not in _FILE_FIELDS:
                fields[name] = await _field_text(value)
        file_name = PureWindowsPath(file.filename or "upload").name  # without folders of either kind
        yield Upload(file.file, fields.pop("name", file_name), fields, labels)


ReceivedUpload = Annotated[Upload, Depends(receive_upload, scope="function")]


def upload_schema(**extra_fields: Any) -> dict[str, Any]:
    """The OpenAPI request of a route that takes an `Upload`."""
    options = ReadOptions.model_json_schema()["properties"]
    binary = {"type": "string", "format": "binary"}
    # A form has no null, so an optional field shows only its first type.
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
